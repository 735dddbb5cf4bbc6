find_package(GTest REQUIRED)
add_executable(unit
  fuzz/parsers.cpp unit/client_test.cpp unit/fuzz_test.cpp unit/heartbeat_test.cpp unit/lease_test.cpp
  unit/period_test.cpp unit/queue_test.cpp unit/records_test.cpp unit/schedule_test.cpp unit/values_test.cpp)
target_compile_definitions(unit PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(unit PRIVATE zklock_core zklock_os GTest::gtest_main)
gtest_discover_tests(unit)

add_library(simulation OBJECT
  sim/audit.cpp sim/durable_rules.cpp sim/ensemble.cpp sim/first_release.cpp sim/front.cpp sim/history.cpp sim/host.cpp
  sim/main.cpp sim/membership.cpp sim/operator.cpp sim/plans.cpp sim/processes.cpp sim/referee.cpp sim/run_rules.cpp
  sim/schedule.cpp sim/znodes.cpp)
target_link_libraries(simulation PUBLIC zklock_core PRIVATE nlohmann_json::nlohmann_json)
add_executable(simulate)
target_link_libraries(simulate PRIVATE simulation)
add_test(NAME Simulation.KeepsEveryInvariant COMMAND simulate $<IF:$<BOOL:${ZKLOCK_SANITIZE}>,300,10000>)
add_test(NAME Simulation.ReplaysExactly
  COMMAND sh -c [[test "$($0 --trace 7)" = "$($0 --trace 7)" && test "$($0 --trace 7)" != "$($0 --trace 8)"]]
    $<TARGET_FILE:simulate>)

# sim/bugs/NAME.cpp defines one function of the core again, wrongly, and the linker takes the first definition. The
# simulation must then fail, with that symptom.
function(plant_bug name symptom)
  add_executable(simulate-${name} sim/bugs/${name}.cpp)
  target_link_libraries(simulate-${name} PRIVATE simulation)
  target_link_options(simulate-${name} PRIVATE LINKER:--allow-multiple-definition)
  add_test(NAME Simulation.Catches.${name} COMMAND simulate-${name} --find "${symptom}")
endfunction()

if(NOT ZKLOCK_SANITIZE)
  # So that the compiler does not inline a function that may be replaced.
  set_target_properties(zklock_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
  set(overlap "while its tree lived")
  plant_bug(last_answer "${overlap}")
  plant_bug(reconnect_renews "${overlap}")
  plant_bug(no_wait_for_ping "${overlap}")
  plant_bug(slow_heartbeat "a short outage cost")
  plant_bug(one_too_many "too many holders")
  plant_bug(leftovers_survive "${overlap}")
  plant_bug(demote_too_soon "started while the tree is being ended")
  plant_bug(never_leaves "neither starts nor leaves")
  plant_bug(start_stays "a run that never was")
  plant_bug(successor_lets_go "${overlap}")
  plant_bug(deadline_ignores_continue "killed in spite of --on-loss continue")
  plant_bug(front_stops_alone "stopped while its command runs")
  plant_bug(check_trusts_reads "check said yes")
  plant_bug(running_is_crashed "status calls a run crashed")
  plant_bug(evict_does_not_wait "evict returned")
  plant_bug(no_receipt "release hid a loss")
  plant_bug(ephemeral_hold "${overlap}")
  plant_bug(no_companion "a short outage cost")
  plant_bug(companion_ignored "while its keeper was in touch")
  plant_bug(companion_stays_gone "stays out of touch")
  plant_bug(dead_waiter_stays "a caller is stuck")
  plant_bug(starts_unmarked "not marked")
  plant_bug(breaks_any_version "broken before its time")
  plant_bug(expires_from_start "broken before its time")
  plant_bug(own_clock_breaks "broken before its time")
  plant_bug(lease_from_answer "${overlap}")
  plant_bug(slow_renewal "an outage cost a durable hold")
  plant_bug(hold_ends_with_session "an outage cost a durable hold")
  plant_bug(close_releases "left a durable ticket behind")
  plant_bug(slot_outlives_ticket "a slot stays without its ticket")
  plant_bug(orphan_slot_stays "a caller is stuck")
  plant_bug(failure_releases "released after a failure")
  plant_bug(owner_unseen "an owner has two holds")
  plant_bug(pin_ignored "an earlier caller is waiting for")
  plant_bug(period_from_start "for one occasion")
  plant_bug(rerun_outdoes_all "for one occasion")
  plant_bug(attempts_unlimited "attempts used up")
  plant_bug(any_clock_will_do "wrong clock")
  plant_bug(order_not_stored "a lower order came after")
  plant_bug(latest_supersedes "the highest order was sent away")
  plant_bug(forget_does_not_look "forgot a run that was going")
  plant_bug(result_not_in_history "history has a wrong result")
endif()

# These are not under test, so they go without the sanitizers.
add_executable(probe support/probe.cpp)
# A fork costs the kernel more for each mapping and each ancestor, and one test makes a chain of 1,500.
target_link_options(probe PRIVATE -static)
add_library(meddler MODULE support/meddler.cpp)
