#include "core/hold/step_hold.h"

#include "core/hold/give_back.h"
#include "core/queue/expiry.h"
#include "core/queue/join.h"

namespace zklock::core {

// The paths of the owner's tickets. Only the first can be a hold.
Task<std::vector<std::string>> StepHold::queues() {
  if (hold_) co_return std::vector{hold_->path};
  const std::string lock = plan_.layout.lock(plan_.name());
  const Reply listing = co_await zk_.list(lock).or_fail(plan_.taking());
  std::vector<std::string> paths;
  for (const Ticket& ticket : make_queue(listing.children)) {
    if (ticket.owner == digest_of(*plan_.owner)) paths.push_back(lock + '/' + ticket.node);
  }
  co_return paths;
}

Task<> StepHold::read_hold(std::string path, bool watch) {
  const Reply reply = co_await zk_.get(path, watch).or_fail(plan_.taking());
  hold_.reset();
  if (reply.code == Code::ok)
    hold_.emplace(std::string(parent_of(path)), *parse_ticket(last_component(path)), reply);
  co_return Done{};
}

Task<> StepHold::refuse_unless_held(ServerTime now) {
  const std::string action =
      fmt::format("run a step of owner {} under {}", quote(*plan_.owner), plan_.quoted());
  if (hold_ && hold_->info.stop)
    co_return cannot(Ending::lost, action, "its hold was {}", describe(*hold_->info.stop));
  if (!hold_ || !hold_->in_state(HoldState::acquired) || hold_->owner() != plan_.owner ||
      removable_from(*hold_) <= now) {
    co_return cannot(Ending::lost, action,
                     "it has no hold, or that has expired or was evicted; take one with zklock acquire "
                     "--persist D --owner");
  }
  if (has_other_slot(*hold_, plan_) || (plan_.kind_is_given && plan_.kind != hold_->ticket.kind))
    co_return cannot(Ending::misuse, action,
                     "its hold is on other terms; a step needs none of those options");
  co_return Done{};
}

Task<Entry> StepHold::join(std::string /*name*/, std::string id, TicketInfo info) {
  taken_ = false;
  const Task<> companion = make_companion(id);
  const auto paths = co_await queues();
  if (!paths.empty()) co_await read_hold(paths.front(), false);
  co_await refuse_unless_held(ServerTime::min());
  co_await companion;
  persist_ = hold_->info.durable->persist;
  info.durable = {HoldState::step, persist_, plan_.layout.companion(id)};
  info.session_timeout = session_.granted();
  stake_ = Stake::hold;
  joined_ = step_.now();
  const auto step = co_await join_steps(zk_, plan_, hold_->path, id, info);
  if (step) co_return *step;
  stake_ = Stake::nothing;
  hold_.reset();
  co_await refuse_unless_held(ServerTime::min());
  co_return Outcome{Ending::lost};
}

// The step writes its ticket and then reads the hold. Whoever stops the hold writes that and then reads the
// steps. So one of them sees the other.
Task<> StepHold::take(Tickets& tickets, InTurn in_turn) {
  co_await zk_.until([&] { return tickets.last().queued(); });
  const Entry own = tickets.own();
  co_await read_hold(std::string(parent_of(own.path)), true);
  co_await refuse_unless_held(own.stat.created);
  co_await zk_.until([&] { return in_turn() != nullptr; });
  tickets.adopted = hold_->token();
  taken(tickets, *hold_, joined_);
  co_return co_await freshen(tickets);
}

Task<> StepHold::keep(Tickets& tickets) {
  const Task<> minding = mind_hold(tickets);
  co_return co_await DurableHold::keep(tickets);
}

// The companion alone may not protect it, and the tree may be slow to die.
Task<> StepHold::keep_inherited() {
  std::vector<Entry> own;
  const auto paths = co_await queues();
  for (const std::string& path : paths) co_await find_tickets(zk_, plan_, path, id_, own);
  while (!own.empty() && own.back().info.durable) {
    const Time next = step_.now() + own.back().info.durable->persist / 16;
    const Multi again{{Set{own.back().path, own.back().data}}};
    co_await zk_.commit(again);
    co_await zk_.until([&] { return step_.wait_until(next); });
  }
  co_return Done{};
}

// A renewal by any step counts for all, so the hold is written about eight times in D however many they are.
// That leaves room for evict's write.
Task<> StepHold::mind_hold(Tickets& tickets) {
  // Another acquire may have changed D.
  const auto next = [&] { return step_.now() + hold_->info.durable->persist / 8; };
  for (Time due = step_.now(); hold_ && !hold_->info.stop;) {
    const std::string path = hold_->path;
    const std::int32_t version = hold_->stat.version;
    co_await zk_.until([&] { return !zk_.watching(path) || step_.wait_until(due); });
    if (zk_.watching(path)) {
      due = next();
      const Multi again = renewal();
      co_await zk_.commit(again);
    }
    if (!zk_.watching(path)) co_await read_hold(path, true);
    if (hold_ && hold_->stat.version != version) due = next();
  }
  if (hold_ && !tickets.asked_to_stop) tickets.asked_to_stop = hold_->info.stop;
  co_return Done{};
}

// The hold has its whole time again from the end of a step. One that was asked to stop goes with its last.
Task<> StepHold::delete_or_keep(Release how) {
  if (hold_ && !hold_->info.stop && how.tally.token) zk_.commit(renewal());
  co_await DurableHold::delete_or_keep(how);
  if (!hold_ || !hold_->info.stop) co_return Done{};
  const Task<bool> removal = remove_ticket(zk_, *hold_, std::nullopt);
  co_await zk_.until([&] { return removal.done(); });
  co_return Done{};
}

// A call inside the step would wait for the owner's hold, and not for the step.
void StepHold::describe_to_job(const Tickets& /*tickets*/, Environment& variables,
                               std::vector<std::string>& held) const {
  if (const auto slot = slot_name(*hold_)) variables.emplace_back("ZKLOCK_SLOT", *slot);
  held.push_back(hold_->ticket.id);
}

}  // namespace zklock::core
