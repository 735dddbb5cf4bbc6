find_package(GTest REQUIRED)
add_executable(unit
  fuzz/parsers.cpp unit/client_test.cpp unit/dates_test.cpp unit/fuzz_test.cpp unit/heartbeat_test.cpp
  unit/lease_test.cpp unit/period_test.cpp unit/queue_test.cpp unit/records_test.cpp unit/schedule_test.cpp
  unit/values_test.cpp)
target_compile_definitions(unit PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
  MUTATIONS=$<IF:$<BOOL:${ZKLOCK_SANITIZE}>,10000,30000>)
target_link_libraries(unit PRIVATE zklock_cli GTest::gtest_main)
gtest_discover_tests(unit)

add_library(simulation OBJECT
  sim/audit.cpp sim/durable_rules.cpp sim/step_rules.cpp sim/election_events.cpp sim/election_rules.cpp sim/ensemble.cpp
  sim/front.cpp sim/history.cpp sim/host.cpp sim/membership.cpp sim/operating.cpp sim/operating_rules.cpp
  sim/operator.cpp sim/period_rules.cpp
  sim/plans.cpp sim/processes.cpp sim/referee.cpp sim/run_rules.cpp sim/scenario.cpp sim/stage.cpp
  sim/weather.cpp sim/words.cpp sim/znodes.cpp)
target_link_libraries(simulation PUBLIC zklock_core PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(simulation INTERFACE sim)
add_executable(scenarios scenarios/play_test.cpp)
target_compile_definitions(scenarios PRIVATE SCENARIOS="${CMAKE_CURRENT_SOURCE_DIR}/scenarios")
target_link_libraries(scenarios PRIVATE simulation zklock_cli GTest::gtest_main)
add_test(NAME Scenarios COMMAND scenarios)
add_library(schedules OBJECT sim/main.cpp)
target_link_libraries(schedules PUBLIC zklock_core)
add_executable(simulate)
target_link_libraries(simulate PRIVATE schedules simulation)
add_test(NAME Simulation.KeepsEveryInvariant COMMAND simulate $<IF:$<BOOL:${ZKLOCK_SANITIZE}>,300,2000>)
add_test(NAME Simulation.ReplaysExactly
  COMMAND sh -c [[test "$($0 --trace 7)" = "$($0 --trace 7)" && test "$($0 --trace 7)" != "$($0 --trace 8)"]]
    $<TARGET_FILE:simulate>)

# These have the label "rest", and are left to scripts/test-rest.
if(NOT ZKLOCK_SANITIZE)
  add_test(NAME Simulation.KeepsEveryInvariantFurther COMMAND simulate 8000 2001)
  set_tests_properties(Simulation.KeepsEveryInvariantFurther PROPERTIES LABELS rest)
  add_executable(costs EXCLUDE_FROM_ALL
    costs/denials_test.cpp costs/herds_test.cpp costs/lost_requests_test.cpp costs/round_trips_test.cpp
    costs/slow_links_test.cpp)
  target_link_libraries(costs PRIVATE simulation GTest::gtest_main)
  add_test(NAME Costs COMMAND costs)
  set_tests_properties(Costs PROPERTIES LABELS rest)
  add_subdirectory(sim/bugs)
endif()

# These are not under test, so they go without the sanitizers.
add_executable(probe support/probe.cpp)
# A fork costs the kernel more for each mapping and each ancestor, and one test makes a chain of 1,500.
target_link_options(probe PRIVATE -static)
add_library(meddler MODULE support/meddler.cpp)
