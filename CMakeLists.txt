cmake_minimum_required(VERSION 3.22)
project(zklock VERSION 1.0.0 DESCRIPTION "flock(1) for a fleet" LANGUAGES CXX)

option(ZKLOCK_TESTS "Build the tests (needs GoogleTest) and treat warnings as errors" OFF)
option(ZKLOCK_STATIC "Link no shared library; this leaves out SASL" OFF)
option(ZKLOCK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

# A run's time goes into page faults, not instructions, so the smallest program is the fastest.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "The kind of build" FORCE)
endif()
if(NOT ZKLOCK_TESTS)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()
# Nearly all of the compiler's time goes into the same headers.
option(CMAKE_UNITY_BUILD "Compile several source files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "How many of them")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

find_path(SASL_INCLUDE_DIR sasl/sasl.h REQUIRED)
find_path(GSSAPI_INCLUDE_DIR gssapi/gssapi_ext.h REQUIRED)
if(ZKLOCK_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(OPENSSL_USE_STATIC_LIBS ON)
else()
  find_library(SASL_LIBRARY sasl2 REQUIRED)
  # Its number differs between systems.
  file(REAL_PATH ${SASL_LIBRARY} sasl_file)
  string(REGEX MATCH "libsasl2\\.so(\\.[0-9]+)?" sasl_name ${sasl_file})
endif()
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_path(ZOOKEEPER_INCLUDE_DIR zookeeper/zookeeper.h REQUIRED)
find_library(ZOOKEEPER_LIBRARY zookeeper_st REQUIRED)
file(STRINGS ${ZOOKEEPER_INCLUDE_DIR}/zookeeper/zookeeper_version.h client_version REGEX "define ZOO_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" client_version "${client_version}")
if("0${client_version}" VERSION_LESS 3.7)
  message(FATAL_ERROR "The ZooKeeper C client in ${ZOOKEEPER_INCLUDE_DIR} is too old; zklock needs 3.7 or later")
endif()

add_library(zklock_settings INTERFACE)
target_include_directories(zklock_settings INTERFACE src)
# Only the headers: src/base/fmt.cpp stands in for the library.
target_include_directories(zklock_settings SYSTEM INTERFACE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(zklock_settings INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections $<$<BOOL:${ZKLOCK_TESTS}>:-Werror>
  # GCC 12 raises these falsely inside std::string and std::optional.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  # A unity build includes source files, and GCC then takes their unnamed namespaces for a header's.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(ZKLOCK_SANITIZE)
  target_compile_options(zklock_settings INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(zklock_settings INTERFACE _GLIBCXX_ASSERTIONS)
  # Relocating the sanitizers' tables would double the time that each process takes to start.
  target_link_options(zklock_settings INTERFACE -fsanitize=address,undefined -no-pie)
endif()

foreach(layer base core os zk supervise cli)
  add_subdirectory(src/${layer})
endforeach()

add_executable(zklock src/main.cpp)
target_link_libraries(zklock PRIVATE zklock_cli)
if(NOT ZKLOCK_SANITIZE)
  # Loading the shared C++ library would take longer than all the rest of start-up.
  target_link_options(zklock PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
if(ZKLOCK_STATIC)
  target_link_options(zklock PRIVATE -static)
endif()
configure_file(scripts/zklock-sandbox zklock-sandbox COPYONLY)

install(TARGETS zklock)
install(PROGRAMS scripts/zklock-sandbox TYPE BIN)
foreach(page man/zklock.1 man/zklock-sandbox.1)
  configure_file(${page} ${page} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endforeach()
install(FILES packaging/completion/zklock.bash DESTINATION share/bash-completion/completions RENAME zklock)
install(FILES packaging/completion/_zklock DESTINATION share/zsh/vendor-completions)
install(FILES packaging/completion/zklock.fish DESTINATION share/fish/vendor_completions.d)

if(ZKLOCK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
