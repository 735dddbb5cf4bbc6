add_library(zklock_os STATIC
  alarm.cpp child.cpp fd.cpp hook_parent.cpp host.cpp lookup.cpp poller.cpp priority.cpp process.cpp signal_report.cpp
  signals.cpp terminal.cpp tls.cpp tree.cpp)
target_link_libraries(zklock_os PUBLIC zklock_base)
# Only the headers: the library is loaded when TLS is asked for.
target_include_directories(zklock_os SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
