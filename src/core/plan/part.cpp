#include "core/plan/part.h"

namespace zklock::core {

Task<Seen> Part::look_at(std::optional<std::int64_t> pid, std::optional<std::string> pid_space) const {
  if (!pid || !pid_space || pid_space != plan_.info.pid_space) co_return Seen{};
  seen_.erase(*pid);
  step_.add(LookAt{*pid});
  co_await zk_.until([&] { return seen_.contains(*pid); });
  co_return seen_.at(*pid);
}

}  // namespace zklock::core
