#include "core/admin/admin.h"

#include "base/result.h"

namespace zklock::core {
namespace {

// To resume, the client would send all its old watches in one request, which can be too long for the server.
SessionPlan never_resumed(SessionPlan plan) {
  plan.resumes = false;
  return plan;
}

}  // namespace

Errand::Errand(ErrandPlan plan) : plan_(std::move(plan)), session_(step_, never_resumed(plan_.session)) {}

Work Errand::step(Time now, std::span<const LinkEvent> events) {
  step_.open(now);
  for (const LinkEvent& event : events) {
    if (is<Reply>(event)) unanswered_since_.reset();
    if (session_.handle(event) == Session::News::connected) {
      begun_ = false;
      session_.send(Sync{}, [this](const Reply& reply) {
        if (reply.code != Code::ok) return end(refusal("use ZooKeeper", "/", reply));
        begun_ = true;
        begin();
      });
    }
    const auto* change = std::get_if<Changed>(&event);
    if (change != nullptr && begun_ && session_.connected()) changed(*change);
  }
  if (!ending_) advance();
  if (!ending_) watch_for_outage();
  session_.advance();
  if (ending_ && (session_.closed() || step_.wait_until(close_by_))) step_.finish();
  return step_.close();
}

void Errand::watch_for_outage() {
  if (session_.connected() && !session_.awaits_reply()) {
    outage_told_ = false;
    return;
  }
  unanswered_since_ = unanswered_since_.value_or(step_.now());
  std::optional<Failure> failure = session_.no_progress();
  if (session_.servers().hopeless() || step_.wait_until(*unanswered_since_ + plan_.connect_timeout)) {
    failure = session_.servers().failure();
  }
  if (!failure) return;
  if (!outlasts_outages()) {
    end(*failure);
  } else if (!std::exchange(outage_told_, true)) {
    step_.say(Level::warning, failure->message + "; still trying");
  }
}

void Errand::end(const Failure& failure) {
  if (!failure.message.empty()) {
    const bool answer = failure.ending == Ending::lost || failure.ending == Ending::done;
    step_.say(answer ? Level::warning : Level::error, failure.message);
  }
  ending_ = failure.ending;
  // The session owns nothing, so closing it is only a courtesy.
  close_by_ = step_.now() + (session_.connected() ? std::chrono::seconds(1) : Duration::zero());
  session_.close();
}

}  // namespace zklock::core
