add_library(zklock_core STATIC
  admin/admin.cpp admin/check.cpp admin/evict.cpp admin/status.cpp
  call/acquisition.cpp call/attempt.cpp call/call.cpp call/election.cpp call/hints.cpp call/job.cpp
  lock/entry.cpp lock/position.cpp lock/queue.cpp lock/receipt.cpp lock/retraction.cpp lock/run_record.cpp
  lock/slot.cpp lock/view.cpp
  machine/outcome.cpp
  schema/acl.cpp schema/layout.cpp schema/records.cpp schema/ticket.cpp
  session/heartbeat.cpp session/lease.cpp session/parents.cpp session/server_choice.cpp session/servers.cpp
  session/session.cpp)
target_link_libraries(zklock_core PUBLIC zklock_base PRIVATE nlohmann_json::nlohmann_json)
