add_library(zklock_os STATIC
  alarm.cpp background.cpp child.cpp fd.cpp hook_parent.cpp host.cpp kerberos.cpp library.cpp lookup.cpp machine.cpp
  poller.cpp priority.cpp privilege.cpp process.cpp sasl.cpp service_manager.cpp signal_report.cpp signals.cpp
  terminal.cpp tls.cpp tree.cpp witness.cpp zone.cpp)
target_link_libraries(zklock_os PUBLIC zklock_base)
# Only the headers: these libraries are loaded when they are asked for.
target_include_directories(zklock_os SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR} ${SASL_INCLUDE_DIR} ${GSSAPI_INCLUDE_DIR})
# Its number differs between systems.
file(REAL_PATH ${SASL_LIBRARY} sasl_file)
string(REGEX MATCH "libsasl2\\.so(\\.[0-9]+)?" sasl_name ${sasl_file})
target_compile_definitions(zklock_os PRIVATE ZKLOCK_SASL_LIBRARY="${sasl_name}")
if(ZKLOCK_STATIC)
  target_compile_definitions(zklock_os PRIVATE ZKLOCK_STATIC)
  target_link_libraries(zklock_os PRIVATE OpenSSL::SSL)
endif()
