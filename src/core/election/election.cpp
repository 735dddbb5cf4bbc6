#include "core/election/election.h"

namespace zklock::core {

void Election::exited(const Exited& event) {
  health_.hook().exited(event);
  follower_.hook().exited(event);
}

void Election::withdraw() {
  health_.hook().withdraw();
  follower_.hook().withdraw();
}

bool Election::may_stand() {
  // Those whom the debt has kept aside get a start.
  if (demotion_.debt()) backs_off_until_ = step_.now() + back_off(past_.failed_terms);
  const bool backed_off = step_.wait_until(backs_off_until_);
  return step_.wait_until(yields_until_) && backed_off && health_.good() && !last_term_.obstacle();
}

std::optional<std::string> Election::reason_aside() const {
  if (auto obstacle = last_term_.obstacle()) return obstacle;
  if (health_.complaint()) return "unhealthy: " + *health_.complaint();
  if (step_.now() < backs_off_until_) return "backing off: " + failure_;
  return std::nullopt;
}

void Election::look_on(const Position* position) {
  const Entry* leader = position != nullptr ? position->head() : nullptr;
  if (leader != nullptr && leader->in_phase(Phase::standing)) leader = nullptr;
  if (leader != nullptr || (position != nullptr && position->vacant())) {
    yields_until_ = std::min(yields_until_, step_.now() + Duration(1));
    step_.wait_until(yields_until_);
  }
  follower_.advance(leader, !demotion_.hook().running());
  tell_role(position, leader);
}

void Election::tell_role(const Position* position, const Entry* leader) {
  const std::string leads = leader != nullptr ? "; " + describe(*leader) + " leads" : "";
  std::string role;
  if (last_term_.obstacle()) {
    role = demotion_.debt()
               ? "aside, until on-demote succeeds; if its failure does not matter, end it with || true"
               : "aside, until the last term is cleared";
    log(role);
  } else if (reason_aside()) {
    role = health_.complaint() ? "unhealthy"
                               : "backing off for " + format_duration(back_off(past_.failed_terms));
    log(role);
  } else if (position != nullptr && position->queued() &&
             (leader != nullptr || position->turn() > Turn::now)) {
    role = "standby";
    if (leader != nullptr) log(role + leads);
  }
  if (position == nullptr) return tell_manager("connecting to ZooKeeper");
  if (!role.empty()) tell_manager(role + leads);
}

void Election::announce(const std::string& role) {
  tell_manager(role);
  log(role);
}

void Election::tell_manager(const std::string& text) {
  if (std::exchange(announced_, text) != text) step_.add(Announce{text});
}

void Election::log(const std::string& role) {
  if (std::exchange(logged_, role) == role) return;
  step_.say(Level::warning, "election {}: {}", plan_.quoted(), role);
  for (const std::string word :
       {"aside", "unhealthy", "backing off", "standby", "fencing", "elected", "leader", "stepping down"}) {
    if (!role.starts_with(word)) continue;
    step_.add(
        Log{"role", {{"role", word}, {"reason", word == "standby" ? role : reason_aside().value_or(role)}}});
  }
}

}  // namespace zklock::core
