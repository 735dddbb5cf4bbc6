add_library(zklock_os STATIC
  background.cpp fd.cpp host.cpp library.cpp lookup.cpp machine.cpp poller.cpp signals.cpp zone.cpp
  process/alarm.cpp process/child.cpp process/hook_parent.cpp process/linger.cpp process/priority.cpp
  process/privilege.cpp process/process.cpp process/service_manager.cpp process/signal_report.cpp process/terminal.cpp
  process/tree.cpp process/witness.cpp
  security/kerberos.cpp security/sasl.cpp security/tls.cpp)
target_link_libraries(zklock_os PUBLIC zklock_base)
# Only the headers: these libraries are loaded when they are asked for.
target_include_directories(zklock_os SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR} ${SASL_INCLUDE_DIR} ${GSSAPI_INCLUDE_DIR})
target_compile_definitions(zklock_os PRIVATE ZKLOCK_SASL_LIBRARY="${sasl_name}")
if(ZKLOCK_STATIC)
  target_compile_definitions(zklock_os PRIVATE ZKLOCK_STATIC)
  target_link_libraries(zklock_os PRIVATE OpenSSL::SSL)
endif()
