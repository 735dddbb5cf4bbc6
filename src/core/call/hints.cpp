#include "core/call/hints.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace zklock::core {

namespace {

// Whether a lock's name is what flock(1) would be given.
bool looks_like_file(std::string_view name) {
  constexpr std::array<std::string_view, 6> starts{"/var/", "/run/", "/tmp/", "/dev/", "/home/", "./"};
  constexpr std::array<std::string_view, 4> ends{".lock", ".lockfile", ".lck", ".pid"};
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); }) ||
         (name.find('/') != std::string_view::npos &&
          std::ranges::any_of(ends, [&](auto end) { return name.ends_with(end); }));
}

}  // namespace

Task<> hint_at_mistakes(Step& step, Client& zk, const Plan& plan, Neighbours& neighbours, std::string name,
                        Ticket head) {
  if (!plan.wait && looks_like_file(name)) {
    step.say(Level::warning,
             fmt::format("waiting for {}, which looks like a local file: unlike flock's, -n names "
                         "the lock; to give up at once, add --nonblock",
                         quote(name)));
    co_return Done{};
  }
  const Reply reply = co_await zk.get(plan.layout.lock(name) + '/' + head.node);
  const TicketInfo holder = read_ticket(reply.text);
  const Seen seen = co_await neighbours.look_at(holder.pid, holder.pid_space);
  if (!seen.ancestor) co_return Done{};
  const std::string text = fmt::format(
      "waiting for {}, which process {} holds, and this call runs under it; {}", quote(name), *holder.pid,
      holder.detached ? "zklock release it first, unless another process will" : "take it only once");
  step.say(Level::warning, text);
  co_return Done{};
}

}  // namespace zklock::core
