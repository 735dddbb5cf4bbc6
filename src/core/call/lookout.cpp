#include "core/call/lookout.h"

#include <fmt/format.h>

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

std::string name_processes(const std::vector<Process>& processes) {
  constexpr std::size_t most_named = 3;
  std::string text = processes.size() == 1 ? "process" : "processes";
  for (std::size_t i = 0; i < std::min(processes.size(), most_named); ++i) {
    text += fmt::format("{} {}", i == 0 ? "" : ",", processes[i].pid);
    if (!processes[i].name.empty()) text += " (" + printable(processes[i].name) + ')';
  }
  return processes.size() > most_named ? fmt::format("{} and {} more", text, processes.size() - most_named)
                                       : text;
}

}  // namespace

// Not at once: most commands leave nothing, which the kernel does tell.
void Lookout::await_leftovers() {
  command_ended_ = step_.now();
  next_for_work_ = step_.now() + 1ms;
}

void Lookout::daemon_ended(const Exit& exit) {
  if (exit.success()) return step_.add(Survey{Sought::orphans});
  step_.say(Level::error, "giving up the leadership of {}: its command {}", plan_.quoted(), describe(exit));
}

void Lookout::tell_of_orphans(const std::vector<Process>& found) {
  if (found.empty()) return;
  step_.say(Level::error,
            "giving up the leadership of {}: its command has gone into the background, as {}, which ends "
            "with the term; have it stay in the foreground",
            plan_.quoted(), name_processes(found));
}

void Lookout::advance() {
  for (const auto& [next, sought] :
       {std::pair{&next_for_unkillable_, Sought::unkillable}, {&next_for_work_, Sought::work}}) {
    if (!step_.wait_until(*next)) continue;
    *next = never;
    step_.add(Survey{sought});
  }
}

bool Lookout::hear(const Surveyed& news) {
  const std::string name = plan_.quoted();
  if (news.sought == Sought::unkillable) {
    if (news.found.empty()) {
      next_for_unkillable_ = step_.now() + heartbeat_;
    } else {
      step_.say(Level::warning,
                "cannot kill {} if lock {} is lost: it runs as another user; run zklock as that user or as "
                "root, or add --persist forever",
                name_processes({news.found.front()}), name);
    }
    return false;
  }
  if (news.found.empty()) return true;
  // A daemon most often leaves the session within moments of its parent's end.
  const Duration waited = step_.now() - command_ended_;
  next_for_work_ = step_.now() + std::clamp<Duration>(waited / 2, 1ms, 250ms);
  if (waited >= 1s && !std::exchange(work_told_, true)) {
    step_.say(Level::warning,
              "keeping lock {} for {}, which the command has left running; start a daemon with setsid and "
              "its output redirected, or add --leftovers leave",
              name, name_processes(news.found));
  }
  return false;
}

}  // namespace zklock::core
