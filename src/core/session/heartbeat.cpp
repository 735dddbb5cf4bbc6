#include "core/session/heartbeat.h"

namespace zklock::core {

void Heartbeat::reconnected() {
  busy_ = false;
  refused_ = false;
  ++tries_;
  next_ = never;
}

void Heartbeat::advance(const std::vector<std::string>& tickets) {
  if (busy_ || !session_.connected()) return;
  // Only now is the timeout known.
  if (next_ == never) schedule(false);
  const bool leased = !tickets.empty();
  if (leased && !refused_ && session_.lease().gains_by_write()) {
    Multi checks;
    for (const auto& path : tickets) checks.steps.emplace_back(Check{path});
    busy_ = true;
    session_.send(std::move(checks), [this](const Reply& reply) {
      busy_ = false;
      refused_ = reply.code != Code::ok;
      ++tries_;
    });
  } else if (step_.wait_until(next_) && !(leased && just_too_soon())) {
    beat(leased ? Request(Sync{}) : Request(Exists{"/"}));
  } else if (leased && !refused_ && session_.lease().gains_by_sync(step_.now())) {
    beat(Sync{});
  }
}

// A sync that gains nothing would hold up, for a round trip, one that does.
bool Heartbeat::just_too_soon() {
  if (session_.lease().gains_by_sync(step_.now())) return false;
  const Time ripe = session_.lease().next_ripe();
  return ripe < step_.now() + session_.round_trip() && !step_.wait_until(ripe);
}

void Heartbeat::beat(Request request) {
  busy_ = true;
  // One that is sent early must not shift the rhythm, or the next could come just too soon to count.
  const bool regular = next_ <= step_.now();
  // A read does its job even if it is denied, as from version 3.9 on it can be.
  const bool syncs = is<Sync>(request);
  session_.send(std::move(request), [this, regular, syncs](const Reply& reply) {
    busy_ = false;
    refused_ = syncs && reply.code != Code::ok;
    if (regular) schedule(syncs);
  });
}

// Counted from the answer, so that two beats on, this one is just old enough to count. A slow link leaves a
// lease no time for such a pause, and itself keeps the requests few.
void Heartbeat::schedule(bool leased) {
  const Duration timeout = session_.span().timeout;
  const bool slow = leased && session_.round_trip() > timeout / 24;
  next_ = step_.now() + (slow ? timeout / 48 : timeout / 8 + Duration(2));
}

}  // namespace zklock::core
