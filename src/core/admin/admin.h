// The machine for the commands that take no ticket, such as status and evict. Each is a task, which
// this runs until it ends or ZooKeeper has been silent for too long.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>

#include "core/queue/view.h"

namespace zklock::core {

struct AdminPlan {
  SessionPlan session;
  Duration connect_timeout{};  // also bounds any later outage
  Layout layout;
  // It starts afresh on each connection, to set its watches again. Once it has published, no outage ends it.
  bool watches = false;
  bool connect_timeout_is_set = false;  // else -w extends it
  std::optional<Duration> wait;         // for the whole command
};

// What a command has to work with.
struct AdminContext {
  AdminPlan plan;
  Step step;
  // To resume, the C client would send all its old watches in one request, which may be too long.
  Session session{step, plan.session, Session::Resumes::no};
  Client zk{session};
  std::set<std::string> changed;  // the paths whose watches have fired; the command may clear it
  // Both are the command's to keep up to date. One is why it is not done, should the wait end now; and the
  // other what it may have changed, should it fail now.
  std::string pending = "cannot go on: ZooKeeper has not answered";
  std::string done_so_far;

  // It ends the command if some of the lock cannot be read.
  Task<LockView> view(std::string name, ViewScope scope);
};

class Admin {
 public:
  using Command = std::function<Task<>(AdminContext&)>;

  Admin(AdminPlan plan, Command command) : context_{std::move(plan)}, command_(std::move(command)) {}
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;

  Work step(Time now, std::span<const LinkEvent> events);
  const Outcome& outcome() const { return *outcome_; }

 private:
  void connected();
  void watch_for_outage();
  void watch_the_time();
  void finish(const Outcome& outcome);
  void end(Outcome outcome);

  AdminContext context_;
  Command command_;
  std::optional<Task<>> task_;
  bool published_ = false;
  std::optional<Time> unanswered_since_;
  bool outage_told_ = false;
  std::optional<Outcome> denial_;  // while the task completes its message
  std::optional<Outcome> outcome_;
  std::optional<Time> began_;
  Time close_by_;
};

}  // namespace zklock::core
