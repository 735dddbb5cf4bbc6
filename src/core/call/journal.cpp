#include "core/call/journal.h"

namespace zklock::core {
namespace {

std::string event_of(const Checkpoint& call, bool held) {
  if (call.ending == Ending::evicted) return "evicted";
  if (!held || call.ending == Ending::lost) return std::string(outcome_name(call.ending));
  return call.keeps_hold ? "kept" : "released";
}

Task<> look_up(Client& zk, std::string path, bool& missing) {
  const Reply reply = co_await zk.get(path);
  missing = reply.code == Code::no_node;
  co_return Done{};
}

}  // namespace

void Journal::add_with_owner(Log log) {
  if (plan_.owner) log.details.emplace_back("owner", *plan_.owner);
  if (plan_.is_step()) log.details.emplace_back("step", true);
  step_.add(log);
}

void Journal::address(std::vector<Action>& actions) const {
  for (auto action = actions.begin(); action != actions.end(); ++action) {
    const auto* unnamed = std::get_if<Log>(&*action);
    if (unnamed == nullptr || !unnamed->name.empty()) continue;
    std::vector<Log> copies(plan_.names.size(), *unnamed);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      copies[i].name = plan_.names[i];
      if (i < tokens_.size()) copies[i].token = tokens_[i];
    }
    action = actions.insert(actions.erase(action), copies.begin(), copies.end());
  }
}

void Journal::inherited(const Tally& tally) {
  if (tally.token) tokens_ = {*tally.token};
}

void Journal::acquired(const Tickets& tickets, const Tally& tally) {
  for (const std::string& name : plan_.names) tokens_.push_back(tickets.token(name));
  Log log{"acquired", {{"waited_seconds", tally.waited}}};
  if (tally.slot) log.details.emplace_back("slot", plan_.slots[*tally.slot]);
  if (plan_.info.note) log.details.emplace_back("note", *plan_.info.note);
  add_with_owner(log);
}

void Journal::ended(const Checkpoint& call, const std::string& message, const JobResult* job) {
  // Its hold goes on.
  if (plan_.purpose == Purpose::acquire && call.keeps_hold) return;
  Log log{event_of(call, call.tally.token.has_value())};
  if (job == nullptr) log.details.emplace_back("waited_seconds", call.tally.waited);
  if (job != nullptr) log.details.emplace_back("held_seconds", call.tally.held);
  if (job != nullptr && job->command_exit)
    log.details.emplace_back("exit_status", std::int64_t{job->command_exit->shell_status()});
  const std::string& reason = message.empty() && job != nullptr ? job->why : message;
  if (!reason.empty()) log.details.emplace_back("reason", reason);
  add_with_owner(log);
}

// A check runs every few seconds, and what comes of it shows in the role.
void Journal::exited(const Exited& hook) {
  if (hook.role == Role::command || hook.role == Role::check) return;
  const char* name = "on-demote";
  if (hook.role == Role::on_elect) name = "on-elect";
  if (hook.role == Role::on_follow) name = "on-follow";
  if (hook.role == Role::fence) name = "fence";
  step_.add(
      Log{"hook", {{"hook", std::string(name)}, {"exit_status", std::int64_t{hook.exit.shell_status()}}}});
}

bool Journal::in_doubt(const JobResult& job) const {
  return plan_.logs && plan_.detaches() && job.reason == StopReason::gone && !session_.closed();
}

Task<> Journal::settle_doubt(Leaving& leaving, Checkpoint call, std::string message, JobResult job) {
  bool released = false;
  co_await leaving.attend(look_up(zk_, plan_.layout.receipt(plan_.name(), *call.tally.token), released),
                          false);
  if (released) call.ending = Ending::done;
  if (released) message = job.why = {};
  ended(call, message, &job);
  co_return Done{};
}

}  // namespace zklock::core
