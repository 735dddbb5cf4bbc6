#include "core/session/server_choice.h"

#include <fmt/format.h>

#include <algorithm>

namespace zklock::core {

using namespace std::chrono_literals;

ServerChoice::ServerChoice(std::vector<std::string> servers, std::uint64_t seed)
    : servers_(std::move(servers)), faults_(servers_.size()), current_(seed % servers_.size()) {}

void ServerChoice::answered() { std::ranges::fill(faults_, std::nullopt); }

void ServerChoice::failed(const Disconnected& why) {
  faults_[current_] = why;
  current_ = (current_ + 1) % servers_.size();
  ++failures_;
}

Duration ServerChoice::dial_time() const {
  const Duration usual = 750ms * (1 << std::min<std::size_t>(round(), 3));
  if (silences_ % 3 != 2) return usual;
  return silences_ == 2 ? std::max<Duration>(usual, 4s) : 8s;
}

Duration ServerChoice::pause() const {
  // The second round follows at once: it may be for another address of the same name.
  if (failures_ % servers_.size() != 0 || round() < 2) return 0s;
  return 15ms * (1 << std::min<std::size_t>(round() - 2, 6));
}

bool ServerChoice::hopeless() const {
  return std::ranges::all_of(faults_, [](const auto& why) { return why && why->fault != Fault::network; });
}

Outcome ServerChoice::failure() const {
  std::string reasons;
  bool denied = false;
  for (std::size_t i = 0; i < servers_.size(); ++i) {
    if (!faults_[i] && i != current_) continue;
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : ", ", servers_[i],
                           faults_[i] ? faults_[i]->reason : "no answer");
    denied |= faults_[i] && faults_[i]->fault == Fault::denied;
  }
  if (denied) {
    return cannot(Ending::denied, "connect to ZooKeeper",
                  "{}; check the certificates and credentials (-v shows which are in use)", reasons);
  }
  return cannot(Ending::unreachable, "reach ZooKeeper", "{}; check --servers, and that the ensemble is up",
                reasons);
}

}  // namespace zklock::core
