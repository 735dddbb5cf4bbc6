// The commands that take no ticket. Each is a task for an Admin to run, in a file of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/admin/admin.h"
#include "core/lock/view.h"

namespace zklock::core {

// Unless it was asked for, a lock that has neither tickets nor a run record is left out.
// One that ticks publishes every second even without news, for a screen that shows ages.
Task<> status(AdminContext& context, std::optional<std::string> only, bool ticks, Locks& locks);

struct Holding {
  std::string name;
  Token token = 0;
  std::optional<std::string> owner;  // in place of the token
  bool tells_slot = false;
};
Task<> check(AdminContext& context, std::vector<Holding> holdings);

// The time is the caller's, as reading ZooKeeper's would need the permission to write.
Task<> check_success(AdminContext& context, std::string name, Duration within, ServerTime now);

struct PastRun {
  Run run;
  bool crashed = false;
};
// Newest first.
Task<> history(AdminContext& context, std::string name, std::vector<PastRun>& runs);

// With no key, all that is stored about the lock.
Task<> forget(AdminContext& context, std::string name, std::optional<std::string> key);

struct StopPlan {
  std::string name;
  std::optional<Token> token;  // none for the one holder, whoever it is
  StopRequest request;
  bool force = false;
  std::optional<Duration> wait;
  std::optional<std::string> owner;  // in place of a token
};
Task<> evict(AdminContext& context, StopPlan plan);
Task<> release(AdminContext& context, StopPlan plan);

struct Stopped {
  Entry entry;           // as it was last seen
  bool deleted = false;  // by this command, for certain
};
// What those two share. Returns once the ticket has gone; none if it never was seen.
Task<std::optional<Stopped>> stop_ticket(AdminContext& context, StopPlan plan);

}  // namespace zklock::core
