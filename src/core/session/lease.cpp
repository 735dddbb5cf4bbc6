#include "core/session/lease.h"

#include <algorithm>

namespace zklock::core {

void Lease::created(Time dialed, Duration timeout) {
  span_ = {dialed, timeout};
  resumed(dialed, timeout);
}

void Lease::resumed(Time dialed, Duration timeout) {
  // Each server clamps the timeout to its own limits, without a word.
  span_.timeout = std::min(span_.timeout, timeout);
  recent_.clear();
  ripe_ = dialed;
  reported_ = dialed;
}

Time Lease::next_ripe() const {
  return recent_.empty() ? never : recent_.front().answered + span_.timeout / 4 + Duration(1);
}

Lease::Stamp Lease::stamp(Time now) {
  while (!recent_.empty() && next_ripe() <= now) {
    ripe_ = recent_.front().sent;
    recent_.pop_front();
  }
  return {now, ripe_, reported_};
}

void Lease::answered(Proof proof, const Stamp& stamp, Time now) {
  if (proof == Proof::write) span_.base = std::max(span_.base, stamp.reported);
  if (proof != Proof::read) reported_ = std::max(reported_, stamp.ripe);
  if (recent_.empty() || stamp.sent > recent_.back().sent + grain()) recent_.push_back({stamp.sent, now});
}

}  // namespace zklock::core
