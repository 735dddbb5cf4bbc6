// The shape of the core: a machine is told the time and what has happened, and answers with what to do and
// when to ask again. It makes no system call, so the same code runs in the keeper and in the simulation.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/result.h"
#include "core/machine/outcome.h"
#include "core/machine/protocol.h"

namespace zklock::core {

// What a child process is for.
enum class Role { command, on_elect, on_demote, on_follow, check, fence, demote_again };
// The others run beside the job, or while there is none, and the lock does not cover them.
inline bool is_of_job(Role role) {
  return role != Role::on_follow && role != Role::check && role != Role::demote_again;
}
using Environment = std::vector<std::pair<std::string, std::string>>;

struct Exited {
  Role role = Role::command;
  Exit exit;
  bool began = true;  // else it is known to have died before its exec, or in it
};
struct Began {};      // the exec of the command has succeeded; told only for a recorded run
struct TreeEmpty {};  // answers an EndTree, or tells of the end of an inherited tree
struct Suspended {
  bool stopped = false;  // whether the command, parked or running, now is
};
struct Signalled {
  int signal = 0;
  bool ignored = false;    // by the caller, as under nohup
  bool delivered = false;  // its sender has reached the command as well
};
enum class Sought {
  work,        // processes that are still in the command's session, unlike a daemon
  unkillable,  // of the job, and another user's
  orphans,     // all that the command has left, daemons too
};
struct Process {
  std::int64_t pid = 0;
  std::string name;  // empty if it is hidden
};
struct Surveyed {
  Sought sought = Sought::work;
  std::vector<Process> found;
};
struct Seen {  // answers a LookAt
  std::int64_t pid = 0;
  bool running = false;
  bool ancestor = false;  // of this call
};
struct FrontGone {};
struct PidEnded {};  // the process of acquire --pid has
struct TokenPrinted {};
using Event = std::variant<LinkEvent, Began, Exited, TreeEmpty, Suspended, Signalled, Surveyed, Seen,
                           FrontGone, PidEnded, TokenPrinted>;

struct Start {
  Role role = Role::command;
  Environment environment;
};
struct Forward {
  int signal = 0;
};
// Applies to every descendant of the keeper, until TreeEmpty or the next of these.
struct EndTree {
  int signal = 0;              // 0 only waits, and KILL is repeated for as long as it takes
  std::optional<Role> spared;  // on-elect or on-demote, with all that it has started
  bool repeats = true;         // else a TERM is not for those that have had one from zklock's own sender
};
struct Survey {
  Sought sought = Sought::work;
};
struct KillHook {
  Role role = Role::check;
};
// -q keeps only errors, and only -v shows details.
enum class Level { error, warning, detail };
struct Say {
  Level level = Level::error;
  std::string text;
};
// An event for --log. Nothing in it may come from the command's arguments, or from a secret.
struct Log {
  using Value = std::variant<std::string, std::int64_t, Duration, bool>;
  std::string event;
  std::vector<std::pair<std::string, Value>> details;
  // A call that takes a lock may leave these out: the event is then for each of its locks.
  std::optional<Token> token;
  std::string name;
};
// At a process of this host.
struct LookAt {
  std::int64_t pid = 0;
};
// The live line of a waiter; empty to take it down.
struct Show {
  std::string text;
};
// A candidate's role, for the service manager.
struct Announce {
  std::string text;
};
// A result is ready before the end: the token of acquire, or a picture for status.
struct Publish {};
using Action = std::variant<LinkAction, Start, Forward, EndTree, Survey, KillHook, Say, Log, LookAt, Show,
                            Announce, Publish>;

struct Work {
  std::vector<Action> actions;
  Time wake = never;
  bool done = false;
};

// The step under way, which the parts of one machine share: its time, and the work that it has so far.
class Step {
 public:
  void open(Time now) { now_ = now; }
  Work close() { return std::exchange(work_, {}); }

  Time now() const { return now_; }
  void add(Action action) { work_.actions.push_back(std::move(action)); }
  void say(Level level, std::string text) { add(Say{level, std::move(text)}); }
  template <typename First, typename... Rest>
  void say(Level level, fmt::format_string<First, Rest...> text, First&& first, Rest&&... rest) {
    say(level, fmt::format(text, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
  void finish() { work_.done = true; }

  // Has the machine woken at that time. Returns true instead if it has come.
  bool wait_until(Time time) {
    if (time > now_) work_.wake = std::min(work_.wake, time);
    return time <= now_;
  }

 private:
  Time now_;
  Work work_;
};

}  // namespace zklock::core
