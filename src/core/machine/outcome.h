// How a call of zklock ended, and the exit status that goes with it.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/machine/protocol.h"
#include "core/schema/ticket.h"

namespace zklock::core {

// How a process ended, or is to end.
struct Exit {
  int code = 0;
  int signal = 0;  // if not 0, it counts instead of the code

  bool success() const { return code == 0 && signal == 0; }
  int shell_status() const { return signal != 0 ? 128 + signal : code; }
};
std::string describe(const Exit& exit);

enum class Ending {
  done,  // with no command involved
  ran,
  acquired,
  skipped,
  busy,
  superseded,
  lost,
  evicted,
  overran,
  interrupted,
  unreachable,
  denied,
  misuse,
  misconfigured,
  system_error,
};

int exit_code(Ending ending);

// The word for it in --report.
std::string_view outcome_name(Ending ending);

// What --report tells of the time in the queue and under the lock.
struct Tally {
  std::optional<Token> token;
  std::optional<std::size_t> slot;  // an index into the plan's slots
  Duration waited{};
  Duration held{};
  std::optional<bool> recorded;  // whether the run's result was stored, if it was to be
};

// Whatever ends a call, from a bad option to the command's exit, is one of these.
struct Outcome {
  Ending ending = Ending::done;
  std::string message;  // if there is something to say; it lacks only the "zklock: " in front
  Exit exit{exit_code(ending)};
  Tally tally;
  std::string denied_path;  // if an ACL is the reason
};

// The action reads like "take lock 'job'".
template <typename... Args>
Outcome cannot(Ending ending, std::string_view action, fmt::format_string<Args...> why, Args&&... args) {
  return {ending, fmt::format("cannot {}: {}", action, fmt::format(why, std::forward<Args>(args)...))};
}

// Whether no retry can mend it.
inline bool is_refusal(const Reply& reply) {
  return reply.code == Code::denied || reply.code == Code::rejected || reply.code == Code::not_empty;
}

// For such a reply, or one that makes no sense for its request.
Outcome refusal(std::string_view action, std::string_view path, const Reply& reply);

}  // namespace zklock::core
