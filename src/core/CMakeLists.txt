add_library(zklock_core STATIC
  access.cpp campaign.cpp census.cpp claim.cpp contender.cpp dismissal.cpp doubts.cpp entry.cpp errand.cpp heartbeat.cpp
  inquiry.cpp journal.cpp layout.cpp lease.cpp outcome.cpp parents.cpp place.cpp queue.cpp receipt.cpp
  records.cpp retraction.cpp rotation.cpp servers.cpp session.cpp slot.cpp survey.cpp tenure.cpp text.cpp ticket.cpp
  values.cpp waiter.cpp)
target_link_libraries(zklock_core PUBLIC zklock_format PRIVATE nlohmann_json::nlohmann_json)
