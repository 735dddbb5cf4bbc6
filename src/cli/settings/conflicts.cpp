// Which options cannot go together, and which need another.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/settings/settings.h"

namespace zklock::cli {
namespace {

// The first two are lists of options, each perhaps with the one value that is meant.
struct Rule {
  std::string_view options;
  std::string_view others;
  std::string_view advice;
  unsigned commands = ~0U;
  std::string_view unless;  // an option that lifts it
};

// They are for one lock at a time, and only zklock's callers honour them.
constexpr std::string_view one_lock = "limit slots every min-interval once record supersede order";

constexpr auto conflicts = std::to_array<Rule>({
    {"shared", "exclusive limit slots", "a lock is held in one way; choose one"},
    {"exclusive", "slot", "it takes the whole pool; choose one"},
    {"owner", "persist keep-on-failure priority supersede order force",
     "a step runs under the hold that acquire took, and that has the say", run},
    {"owner", "every min-interval once record",
     "steps are not recorded; run a zklock with another name inside the step", run},
    {"limit", "slots", "the number of slots is the limit; keep --slots"},
    {"nonblock", "wait", "choose one"},
    {"verbose", "quiet", "choose one"},
    {"once every", "min-interval every", "choose one rule for skipping"},
    {"record", "every min-interval once",
     "that records its runs anyway; to skip nothing, add --force instead"},
    {"every min-interval once record", "shared limit slots", "runs are counted only under an exclusive lock",
     run, "exclusive"},
    {"force", "shared limit slots", "its run is recorded, which needs an exclusive lock", run, "exclusive"},
    {"compat", one_lock, "the other library would not honour it"},
    {"compat=curator compat=curator-latch", "shared", "that recipe has no readers; use curator-rw or kazoo"},
    {"compat=curator-latch", "persist keep-on-failure",
     "a LeaderLatch would never lead behind a durable hold; use an ordinary one"},
    {"persist", "pid max-time", "it leaves no process to watch for that; choose one", acquire},
    {"succeeded-within id", "token owner succeeded-within", "ask one thing at a time", check},
    {"owner", "token", "either names the hold; choose one"},
    {"to", "token", "it evicts whoever leads; leave --token out"},
    {"older-than", "once", "keys have no age of their own; choose one"},
    {"names", "json watch", "it prints a plain list, once"},
    {"prometheus", "json names watch", "it prints the metrics, once"},
});

constexpr auto needs = std::to_array<Rule>({
    {"from period", "every", "without --every: say how long a period is, as in --every 1d"},
    {"retry-failed", "every min-interval",
     "without --every or --min-interval; --once retries a failed run anyway"},
    {"attempts", "every min-interval once",
     "without --every, --min-interval or --once: it counts the runs for one of those"},
    {"force", "every min-interval once order owner",
     "without --every, --min-interval, --once, --order or --owner: it overrides only those, and never "
     "takes a lock from its holder",
     run | acquire},
    {"dry-run", "older-than", "without --older-than; to see what one lock has, run zklock history"},
    {"slot", "slots limit", "alone: it picks one slot; name the whole pool with --slots or --limit"},
    {"owner", "persist", "without --persist: say how long the hold is to last", acquire},
    {"check-interval check-timeout check-fall check-rise", "check", "without --check"},
});

// Only flags count. A setting from a file is for all of a host's calls, and asks nothing of this one.
std::vector<std::string> given(const Settings& settings, std::string_view list, unsigned commands = ~0U) {
  std::vector<std::string> keys;
  for (const std::string& item : split(list, ' ')) {
    const auto parts = split(item, '=');
    if ((commands & settings.command) != 0 && settings.has_flag(parts[0]) &&
        (parts.size() == 1 || lower(trim(settings.find(parts[0])->text)) == parts[1]))
      keys.push_back(parts[0]);
  }
  return keys;
}

}  // namespace

void refuse_conflicts(const Settings& settings) {
  for (const Rule& rule : conflicts) {
    if (settings.has_flag(rule.unless)) continue;
    for (const auto& key : given(settings, rule.options, rule.commands)) {
      for (const auto& other : given(settings, rule.others)) {
        if (other != key) throw Refusal("cannot use --{} with --{}: {}", key, other, rule.advice);
      }
    }
  }
  for (const Rule& rule : needs) {
    for (const auto& key : given(settings, rule.options, rule.commands)) {
      if (given(settings, rule.others).empty()) throw Refusal("cannot use --{} {}", key, rule.advice);
    }
  }
  for (const auto& key : given(settings, "supersede order")) {
    if (settings.has("nonblock") || settings.duration("wait") == Duration::zero())
      throw Refusal("cannot use --{} without waiting: it would send the others away and then leave too", key);
  }
  for (const auto& key : given(settings, std::string(one_lock) + " owner", run)) {
    if (settings.lock_names().size() > 1)
      throw Refusal("cannot use --{} with several locks; run one zklock inside another instead", key);
  }
}

}  // namespace zklock::cli
