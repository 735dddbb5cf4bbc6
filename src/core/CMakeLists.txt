add_library(zklock_core STATIC
  admin/admin.cpp admin/check.cpp admin/evict.cpp admin/forget.cpp admin/hand_over.cpp admin/history.cpp
  admin/release.cpp admin/status.cpp
  call/acquisition.cpp call/attempt.cpp call/call.cpp call/demotion.cpp call/durable_hold.cpp call/election.cpp
  call/follower.cpp call/health.cpp call/hints.cpp call/job.cpp call/job_control.cpp call/job_result.cpp
  call/last_term.cpp call/leave.cpp call/lookout.cpp call/namesake.cpp call/neighbours.cpp call/restart_policy.cpp
  call/side_hook.cpp call/term.cpp
  lock/entry.cpp lock/expiry.cpp lock/give_back.cpp lock/home.cpp lock/join.cpp lock/lock_record.cpp lock/order.cpp
  lock/past_runs.cpp lock/position.cpp lock/queue.cpp lock/receipt.cpp lock/recent_runs.cpp lock/run_record.cpp
  lock/schedule.cpp lock/slot.cpp lock/slot_watch.cpp lock/succession.cpp lock/supersede.cpp lock/sweeper.cpp
  lock/term_record.cpp lock/view.cpp
  machine/outcome.cpp
  schema/acl.cpp schema/json.cpp schema/layout.cpp schema/records.cpp schema/runs.cpp schema/ticket.cpp
  session/client.cpp session/denial.cpp session/heartbeat.cpp session/lease.cpp session/server_choice.cpp
  session/servers.cpp session/session.cpp)
target_link_libraries(zklock_core PUBLIC zklock_base PRIVATE nlohmann_json::nlohmann_json)
