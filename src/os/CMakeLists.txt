add_library(zklock_os STATIC
  alarm.cpp child.cpp fd.cpp host.cpp last_words.cpp lookup.cpp minder.cpp poller.cpp priority.cpp process.cpp
  signals.cpp terminal.cpp tls.cpp tree.cpp)
target_link_libraries(zklock_os PUBLIC zklock_format)
# Only the headers: the library is loaded when TLS is asked for.
target_include_directories(zklock_os SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
