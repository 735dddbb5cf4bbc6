#include "core/admin/admin.h"

#include <fmt/format.h>

#include "base/values.h"
#include "core/session/denial.h"

namespace zklock::core {

Task<LockView> AdminContext::view(std::string name, ViewScope scope) {
  LockView lock = co_await view_lock(zk, plan.layout, name, scope);
  if (lock.refused) co_return *lock.refused;
  co_return lock;
}

Work Admin::step(Time now, std::span<const LinkEvent> events) {
  auto& [plan, step, session, zk, changed, pending, done_so_far] = context_;
  step.open(now);
  began_ = began_.value_or(now);
  for (const LinkEvent& event : events) {
    if (is<Reply>(event)) unanswered_since_.reset();
    if (session.handle(event) == Session::News::connected) connected();
    if (const auto* change = std::get_if<Changed>(&event)) {
      zk.changed(*change);
      changed.insert(change->path);
    }
  }
  zk.advance();
  if (task_ && task_->done()) finish(denial_ ? *denial_ : task_->outcome().value_or(Outcome{}));
  if (!outcome_ && !denial_) watch_for_outage();
  if (!outcome_ && !denial_ && plan.wait) watch_the_time();
  session.advance();
  if (outcome_ && (session.closed() || step.wait_until(close_by_))) step.finish();
  Work work = step.close();
  published_ |= std::ranges::any_of(work.actions, is<Publish, Action>);
  return work;
}

void Admin::connected() {
  // A new session may be on a server that lags. What is sent behind this waits until that has caught up.
  context_.session.send(Sync{}, [this](const Reply& reply) {
    if (reply.code != Code::ok) end(refusal("use ZooKeeper", "/", reply));
  });
  if (context_.plan.watches && !denial_) task_.reset();
  context_.zk.reconnected();
  if (!task_) task_.emplace(command_(context_));
}

void Admin::finish(const Outcome& outcome) {
  if (outcome.denied_path.empty() || denial_) return end(outcome);
  denial_ = outcome;
  task_.emplace(add_who_is_admitted(context_.step, context_.zk, denial_->denied_path, denial_->message));
}

void Admin::watch_for_outage() {
  auto& [plan, step, session, zk, changed, pending, done_so_far] = context_;
  if (session.connected() && !session.awaits_reply()) {
    outage_told_ = false;
    return;
  }
  unanswered_since_ = unanswered_since_.value_or(step.now());
  std::optional<Outcome> outage = session.no_progress();
  const bool hopeless = outage || session.servers().hopeless();
  if (session.servers().hopeless() || step.wait_until(*unanswered_since_ + plan.connect_timeout)) {
    outage = session.servers().failure();
  }
  if (!outage) return;
  const bool waits_on = !hopeless && !plan.connect_timeout_is_set && plan.wait > plan.connect_timeout;
  if (!waits_on && (!plan.watches || !published_)) {
    end(*outage);
  } else if (!std::exchange(outage_told_, true)) {
    step.say(Level::warning, outage->message + "; still trying");
  }
}

// However short the wait is, ZooKeeper gets a second more for what it has been asked.
void Admin::watch_the_time() {
  auto& [plan, step, session, zk, changed, pending, done_so_far] = context_;
  const Duration grace = std::chrono::seconds(1);
  Duration allowed = *plan.wait + (session.awaits_reply() ? grace : Duration::zero());
  if (!session.connected()) allowed = std::max(*plan.wait, grace);
  if (!step.wait_until(*began_ + allowed)) return;
  if (!session.connected()) return end(session.servers().failure());
  end({Ending::busy, fmt::format("{} after {}", pending, format_duration(*plan.wait))});
}

void Admin::end(Outcome outcome) {
  const bool was_denied = outcome.ending == Ending::denied;
  if (outcome.ending != Ending::done && !was_denied && !context_.done_so_far.empty())
    outcome.message += "; " + context_.done_so_far;
  outcome_ = outcome;
  const bool is_answer = outcome.ending == Ending::lost || outcome.ending == Ending::done;
  if (!outcome.message.empty()) context_.step.say(is_answer ? Level::warning : Level::error, outcome.message);
  task_.reset();
  // The session owns nothing, so closing it is only a courtesy.
  close_by_ = context_.step.now() + std::chrono::seconds(context_.session.connected() ? 1 : 0);
  context_.session.close();
}

}  // namespace zklock::core
