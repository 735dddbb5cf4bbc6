add_library(zklock_supervise STATIC
  channel.cpp front.cpp job_control.cpp keeper.cpp killer.cpp printer.cpp runner.cpp workload.cpp)
target_link_libraries(zklock_supervise PUBLIC zklock_zk)
