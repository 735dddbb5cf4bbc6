#include "core/call/commentary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/queue/rank.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// A wait shorter than the first shows no live line, and one shorter than the second gets no hint.
constexpr Duration unnoticed = 200ms;
constexpr Duration unremarkable = 1s;

// Whether a lock's name is what flock(1) would be given.
bool looks_like_file(std::string_view name) {
  constexpr std::array<std::string_view, 6> starts{"/var/", "/run/", "/tmp/", "/dev/", "/home/", "./"};
  constexpr std::array<std::string_view, 4> ends{".lock", ".lockfile", ".lck", ".pid"};
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); }) ||
         (name.find('/') != std::string_view::npos &&
          std::ranges::any_of(ends, [&](auto end) { return name.ends_with(end); }));
}

bool is_blocked(const Position* position) {
  return position != nullptr && position->turn() > Turn::now && !position->renews(position->twin());
}

std::int64_t place_of(const Position& position) {
  return static_cast<std::int64_t>(
      number_in_line(in_order_of_turns(position.queue()), position.own().ticket));
}

}  // namespace

void Commentary::tell_of_queue(Position* position) {
  if (plan_.narrates) narrate(position);
  if (plan_.live_line) show_line(position);
  if (!plan_.logs || plan_.wait == 0s || !is_blocked(position) ||
      std::exchange(logged_, position->name()) == position->name())
    return;
  Log log{"waiting", {{"place", place_of(*position)}}, position->own().token(), position->name()};
  if (const Entry* holder = position->head())
    log.details.emplace_back("reason", "held by " + describe_hold(*holder));
  step_.add(log);
}

// Until a line is due, a waiter far back does not follow who holds. Nor does it ever hear of those that
// leave.
void Commentary::narrate(Position* position) {
  const auto waited = format_duration(std::chrono::floor<std::chrono::seconds>(step_.now() - since_));
  if (step_.wait_until(next_line_)) {
    next_line_ = since_ + std::chrono::floor<std::chrono::minutes>(step_.now() - since_) + 1min;
    step_.wait_until(next_line_ = std::max(next_line_, step_.now() + 5s));
    line_is_owed_ = tells_of_holders_ = true;
    if (position != nullptr) position->look();
    step_.wait_until(step_.now() + Duration(1));
    if (!session_.connected())
      step_.say(Level::warning, "waiting for {}, and connecting to ZooKeeper; {} so far", plan_.quoted(),
                waited);
  }
  const Entry* holder = is_blocked(position) ? position->head() : nullptr;
  if (!tells_of_holders_ || holder == nullptr) return;
  const bool is_new = std::exchange(told_holder_, holder->token()) != holder->token();
  if (!std::exchange(line_is_owed_, false) && !is_new) return;
  step_.say(Level::warning, "waiting for {}, held by {}; number {} in line{}", quote(position->name()),
            describe_hold(*holder), place_of(*position),
            step_.now() - since_ < 1s ? "" : ", after " + waited);
}

void Commentary::show_line(const Position* position) {
  if (!step_.wait_until(since_ + unnoticed)) return;
  const auto waited = std::chrono::floor<std::chrono::seconds>(step_.now() - since_);
  step_.wait_until(since_ + waited + 1s);
  std::string line = fmt::format("waited {}, ", format_duration(waited));
  if (!session_.connected()) {
    line += "connecting to ZooKeeper";
  } else {
    const Entry* holder = position != nullptr ? position->head() : nullptr;
    if (holder == nullptr || !position->turn()) return;
    line += fmt::format("number {} in line for {}, held by {}", place_of(*position), quote(position->name()),
                        describe_hold(*holder));
  }
  if (std::exchange(shown_, line) != line) step_.add(Show{line});
}

void Commentary::take_down_line() {
  if (!std::exchange(shown_, {}).empty()) step_.add(Show{});
}

void Commentary::tell_of_outage() {
  const bool leads = plan_.purpose == Purpose::lead;
  if (leads ? session_.connected() : session_.ever_answered()) {
    cut_off_since_.reset();
    outage_told_ = false;
    return;
  }
  if (!leads && (!plan_.connect_timeout || plan_.time_to_connect() == *plan_.connect_timeout)) return;
  cut_off_since_ = cut_off_since_.value_or(std::max(step_.now(), since_));
  if (step_.wait_until(*cut_off_since_ + (leads ? 5s : *plan_.connect_timeout)) &&
      !std::exchange(outage_told_, true))
    step_.say(Level::warning, session_.servers().failure().message + "; still trying");
}

void Commentary::hint(const Position& blocked) {
  if (!hinting_ && step_.wait_until(since_ + unremarkable))
    hinting_.emplace(look_for_mistake(blocked.name(), blocked.first()));
}

Task<> Commentary::look_for_mistake(std::string name, Ticket head) {
  if (!plan_.wait && looks_like_file(name)) {
    step_.say(Level::warning,
              "waiting for {}, which looks like a local file: unlike flock's, -n names the lock; to give up "
              "at once, add --nonblock",
              quote(name));
    co_return Done{};
  }
  const Reply reply = co_await zk_.get(plan_.layout.lock(name) + '/' + head.node);
  const TicketInfo holder = read_ticket(reply.text);
  const Seen seen = co_await look_at(holder.pid, holder.pid_space);
  if (!seen.ancestor) co_return Done{};
  const std::string text = fmt::format(
      "waiting for {}, which process {} holds, and this call runs under it; {}", quote(name), *holder.pid,
      holder.detached ? "zklock release it first, unless another process will" : "take it only once");
  step_.say(Level::warning, text);
  co_return Done{};
}

}  // namespace zklock::core
