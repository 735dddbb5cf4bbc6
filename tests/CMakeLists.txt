find_package(GTest REQUIRED)
add_executable(unit
  fuzz/parsers.cpp unit/fuzz_test.cpp unit/heartbeat_test.cpp unit/lease_test.cpp unit/queue_test.cpp
  unit/records_test.cpp unit/values_test.cpp)
target_compile_definitions(unit PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(unit PRIVATE zklock_core zklock_os GTest::gtest_main)
gtest_discover_tests(unit)

add_library(simulation OBJECT
  sim/ensemble.cpp sim/host.cpp sim/main.cpp sim/membership.cpp sim/processes.cpp sim/referee.cpp
  sim/schedule.cpp sim/znodes.cpp)
target_link_libraries(simulation PUBLIC zklock_core)
add_executable(simulate)
target_link_libraries(simulate PRIVATE simulation)
add_test(NAME Simulation.KeepsEveryInvariant COMMAND simulate $<IF:$<BOOL:${ZKLOCK_SANITIZE}>,300,10000>)
add_test(NAME Simulation.ReplaysExactly
  COMMAND sh -c [[test "$($0 --trace 7)" = "$($0 --trace 7)" && test "$($0 --trace 7)" != "$($0 --trace 8)"]]
    $<TARGET_FILE:simulate>)

# A simulation of the core with one line changed. The copy's object comes first, so the archive's is never linked.
function(plant_bug name file right wrong symptom)
  set(source ${PROJECT_SOURCE_DIR}/src/core/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REPLACE "${right}" "${wrong}" planted "${text}")
  if(planted STREQUAL text)
    message(FATAL_ERROR "cannot plant the bug ${name}: ${file} no longer has: ${right}")
  endif()
  file(GENERATE OUTPUT bugs/${name}.cpp CONTENT "${planted}")
  add_executable(simulate-${name} ${CMAKE_CURRENT_BINARY_DIR}/bugs/${name}.cpp)
  target_compile_options(simulate-${name} PRIVATE -w)
  target_link_libraries(simulate-${name} PRIVATE simulation)
  add_test(NAME Simulation.Catches.${name} COMMAND simulate-${name} 50000)
  set_tests_properties(Simulation.Catches.${name} PROPERTIES PASS_REGULAR_EXPRESSION "violation at seed .*${symptom}")
endfunction()

if(NOT ZKLOCK_SANITIZE)
  set(overlap "(the lock moved while its tree lived|started without a ticket)")
  plant_bug(last-answer session/lease.cpp "if (proof == Proof::write) span_.base = std::max(span_.base, stamp.reported)"
    "span_.base = std::max(span_.base, stamp.sent)" "${overlap}")
  plant_bug(reconnect-renews session/lease.cpp "reported_ = dialed" "reported_ = span_.base = dialed" "${overlap}")
  plant_bug(no-wait-for-ping session/lease.cpp "answered + span_.timeout / 4 < now" "answered < now" "${overlap}")
  plant_bug(slow-heartbeat session/heartbeat.cpp "timeout / 8" "timeout / 3" "a short outage cost")
  plant_bug(one-too-many lock/queue.cpp "load < own.kind.limit ? Standing::holds"
    "load <= own.kind.limit ? Standing::holds" "too many holders|out of turn")
  plant_bug(leftovers-survive call/job.cpp " || plan_.leftovers == Leftovers::kill" "" "${overlap}")
  plant_bug(demote-swept call/job.cpp "if (ending_is_new_) return;" "" "started into a sweep")
  plant_bug(never-leaves call/attempt.cpp ">= most_useless_tries" "< 0" "neither starts nor leaves")
  plant_bug(start-stays lock/retraction.cpp "call != arrival_.call" "call != \"\"" "a run that never was")
endif()

# These are not under test, so they go without the sanitizers.
add_executable(probe support/probe.cpp)
# A fork costs the kernel more for each mapping and each ancestor, and one test makes a chain of 1,500.
target_link_options(probe PRIVATE -static)
add_library(meddler MODULE support/meddler.cpp)
