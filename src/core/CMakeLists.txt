add_library(zklock_core STATIC
  admin/admin.cpp admin/belongings.cpp admin/check.cpp admin/diagnosis.cpp admin/doctor.cpp admin/evict.cpp
  admin/forget.cpp admin/hand_over.cpp admin/history.cpp admin/release.cpp admin/status.cpp admin/tidy.cpp
  call/acquisition.cpp call/attempt.cpp call/call.cpp call/commentary.cpp call/job.cpp call/job_result.cpp
  call/journal.cpp call/lookout.cpp
  election/demotion.cpp election/election.cpp election/follower.cpp election/health.cpp election/last_term.cpp
  election/namesake.cpp election/side_hook.cpp election/succession.cpp election/term.cpp election/term_record.cpp
  front/job_control.cpp front/restart_policy.cpp
  hold/durable_hold.cpp hold/ephemeral_hold.cpp hold/give_back.cpp hold/hold.cpp hold/owned_hold.cpp hold/receipt.cpp
  hold/slot.cpp hold/step_hold.cpp
  machine/outcome.cpp
  plan/leaving.cpp plan/part.cpp plan/plan.cpp
  queue/entry.cpp queue/expiry.cpp queue/join.cpp queue/overtaking.cpp queue/position.cpp queue/queue.cpp
  queue/rank.cpp queue/rivals.cpp queue/slot_watch.cpp queue/sweeper.cpp queue/tickets.cpp queue/view.cpp
  queue/watches.cpp
  records/evictions.cpp records/home.cpp records/lock_record.cpp records/order.cpp
  runs/past_runs.cpp runs/recent_runs.cpp runs/run_record.cpp runs/schedule.cpp
  schema/acl.cpp schema/json.cpp schema/layout.cpp schema/records.cpp schema/runs.cpp schema/terms.cpp
  schema/ticket.cpp
  session/client.cpp session/denial.cpp session/heartbeat.cpp session/lease.cpp session/server_choice.cpp
  session/servers.cpp session/session.cpp)
target_link_libraries(zklock_core PUBLIC zklock_base PRIVATE nlohmann_json::nlohmann_json)
