// How a call of zklock ended, and the exit status that goes with it.
#pragma once

#include <cstdint>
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

// The status for every ending but ran and interrupted, which bring their own.
int exit_code(Ending ending);

// The word for it in --report.
std::string_view outcome_name(Ending ending);

// An ending with its message, which lacks only the "zklock: " in front.
struct Failure {
  Ending ending = Ending::system_error;
  std::string message;
};

// Whether no retry can mend it.
inline bool is_refusal(const Reply& reply) {
  return reply.code == Code::denied || reply.code == Code::rejected;
}

// For such a reply. The action reads like "take lock 'job'".
Failure refusal(std::string_view action, std::string_view path, const Reply& reply);

// Holds no pointers, as the keeper hands it to the front through shared memory.
struct Outcome {
  Ending ending = Ending::done;
  Exit exit;
  std::optional<Token> token;
  std::optional<std::size_t> slot;  // an index into the plan's slots
  Duration waited{};
  Duration held{};
  std::optional<bool> recorded;  // whether the run's result was stored, if it was to be
  bool cut_short = false;        // the command had no chance to tidy the terminal
  bool stand_again = false;      // a term ended, but not the campaign
  int failed_terms = 0;          // in a row
};

}  // namespace zklock::core
