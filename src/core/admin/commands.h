// The commands that take no ticket. Each is a task for an Admin to run, in a file of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/admin/admin.h"
#include "core/queue/view.h"
#include "core/runs/past_runs.h"

namespace zklock::core {

// Unless it was asked for, a lock of which nothing is stored is left out.
// One that ticks publishes every second even without news, for a screen that shows ages.
Task<> status(AdminContext& context, std::optional<std::string> only, bool ticks, Locks& locks);

// That a token or an owner holds a lock.
struct Claim {
  std::string name;
  Token token = 0;
  std::optional<std::string> owner;  // in place of the token
  bool tells_slot = false;
};
Task<> check(AdminContext& context, std::vector<Claim> claims);

Task<> check_leader(AdminContext& context, std::string name, std::string id);

// The time is the caller's, as reading ZooKeeper's would need the permission to write.
Task<> check_success(AdminContext& context, std::string name, Duration within, ServerTime now);

struct PastRun {
  Run run;
  bool crashed = false;
};
// Newest first.
struct LockHistory {
  std::vector<PastRun> runs;
  std::vector<Gap> missed;
  std::vector<PastTerm> terms;
  std::vector<Eviction> evictions;
};
Task<> history(AdminContext& context, std::string name, TimeZone zone, LockHistory& found);

// With no key, all that is stored about the lock.
Task<> forget(AdminContext& context, std::string name, std::optional<std::string> key);

// forget --older-than
struct TidyPlan {
  Duration age{};
  std::optional<std::string> only;  // else all under the root
  bool dry_run = false;
  bool live_line = false;
};
// It publishes the names some at a time, and leaves it to the reader to clear them.
Task<> tidy(AdminContext& context, TidyPlan plan, std::vector<std::string>& forgotten);

struct StopPlan {
  std::string name;
  std::optional<Token> token;  // none for the one holder, whoever it is
  StopRequest request;
  bool force = false;
  std::optional<std::string> owner;  // in place of a token
  bool awaits = true;                // else it is enough to have asked
  // If the command runs in a hook, whose candidate cannot move on until the command has returned.
  std::optional<std::string> in_on_follow_of;  // its id
  std::optional<Token> in_hook_of_term;
};
Task<> evict(AdminContext& context, StopPlan plan);
Task<> release(AdminContext& context, StopPlan plan);
// evict --to
Task<> hand_over(AdminContext& context, StopPlan plan, std::string id);

struct Stopped {
  Entry entry;           // as it was last seen
  bool deleted = false;  // by this command, for certain
};
// What those three share. Returns once the ticket has gone; none if it never was seen.
Task<std::optional<Stopped>> stop_ticket(AdminContext& context, StopPlan plan,
                                         std::optional<Member> known = {});
// Ends the command if the record shows an on-demote that has failed.
Task<> report_failed_demotion(AdminContext& context, std::string name);
// Why that would refuse, if it would.
std::optional<Outcome> cannot_stop(const AdminContext& context, const StopPlan& plan, const Entry& entry);
// Watches a ticket until it is as wanted, or has lost its keeper. None once it has gone.
Task<std::optional<Entry>> follow_ticket(Client& zk, Entry entry, bool (*wanted)(const Entry&));

}  // namespace zklock::core
