#include "core/plan/plan.h"

namespace zklock::core {

Duration Plan::time_to_connect() const {
  Duration limit{};
  if (schedule.period) limit = std::min<Duration>(schedule.period->end - schedule.due, std::chrono::hours(1));
  return connect_timeout_is_set ? *connect_timeout : std::max(*connect_timeout, wait.value_or(limit));
}

std::vector<std::string> Plan::numbered_slots() const {
  std::vector<std::string> sorted = slots;
  std::ranges::sort(sorted);
  return sorted;
}

Start Plan::start(Role role, const Environment& own) const {
  Environment all;
  for (std::size_t i = 0; i < names.size(); ++i)
    all.emplace_back("ZKLOCK_NAME" + variable_suffix(i), names[i]);
  if (schedule.period) all.emplace_back("ZKLOCK_PERIOD", format_local(schedule.period->start));
  if (purpose == Purpose::lead) all.emplace_back("ZKLOCK_ID", id());
  all.insert(all.end(), own.begin(), own.end());
  return {role, all};
}

}  // namespace zklock::core
