add_library(zklock_supervise STATIC admin_loop.cpp channel.cpp children.cpp event_log.cpp front.cpp keeper.cpp
  killer.cpp printer.cpp survey.cpp)
target_link_libraries(zklock_supervise PUBLIC zklock_zk)
