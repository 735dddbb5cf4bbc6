#include "core/call/hints.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace zklock::core {

bool looks_like_file(std::string_view name) {
  constexpr std::array<std::string_view, 6> starts{"/var/", "/run/", "/tmp/", "/dev/", "/home/", "./"};
  constexpr std::array<std::string_view, 4> ends{".lock", ".lockfile", ".lck", ".pid"};
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); }) ||
         (name.find('/') != std::string_view::npos &&
          std::ranges::any_of(ends, [&](auto end) { return name.ends_with(end); }));
}

void hint_at_mistakes(Step& step, const Plan& plan, Position& place) {
  const std::string waiting = "waiting for " + quote(place.name());
  if (!plan.wait && looks_like_file(place.name())) {
    return step.say(Level::warning, waiting +
                                        ", which looks like a local file: unlike flock's, -n names the lock; "
                                        "to give up at once, add --nonblock");
  }
  place.read_head([&step, &plan, waiting](const Entry& holder) {
    if (!holder.info.pid || holder.info.host != plan.info.host) return;
    const std::string text = fmt::format(
        "{}, which process {} holds, and this call runs under it; {}", waiting, *holder.info.pid,
        holder.info.detached ? "zklock release it first, unless another process will" : "take it only once");
    step.add(SayIfUnder{*holder.info.pid, {Level::warning, text}});
  });
}

}  // namespace zklock::core
