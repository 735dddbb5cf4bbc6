add_library(zklock_zk STATIC errors.cpp four_letters.cpp handle.cpp link.cpp login.cpp resolver.cpp wire.cpp)
target_include_directories(zklock_zk SYSTEM PRIVATE ${ZOOKEEPER_INCLUDE_DIR})
target_link_libraries(zklock_zk PUBLIC zklock_core zklock_os PRIVATE ${ZOOKEEPER_LIBRARY})
