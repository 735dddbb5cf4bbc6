#include "core/machine/outcome.h"

#include <fmt/format.h>

#include "base/text.h"

namespace zklock::core {
namespace {

// The exit status, and the word in --report.
std::pair<int, std::string_view> meaning(Ending ending) {
  switch (ending) {
    case Ending::done:
    case Ending::ran: return {0, "ran"};
    case Ending::acquired: return {0, "acquired"};
    case Ending::skipped: return {0, "skipped"};
    case Ending::interrupted: return {75, "interrupted"};
    case Ending::busy:
    case Ending::superseded: return {75, "busy"};
    case Ending::lost:
    case Ending::evicted: return {76, "lost"};
    case Ending::overran: return {124, "overran"};
    case Ending::unreachable: return {69, "unreachable"};
    case Ending::denied: return {77, "denied"};
    case Ending::misuse: return {64, "error"};
    case Ending::misconfigured: return {78, "error"};
    case Ending::system_error: break;
  }
  return {71, "error"};
}

}  // namespace

std::string describe(const Exit& exit) {
  if (exit.signal != 0) return fmt::format("died of signal {}", exit.signal);
  if (exit.code == 127) return "exited with status 127 (command not found)";
  return fmt::format("exited with status {}", exit.code);
}

int exit_code(Ending ending) { return meaning(ending).first; }
std::string_view outcome_name(Ending ending) { return meaning(ending).second; }

Outcome refusal(std::string_view action, std::string_view path, const Reply& reply) {
  if (reply.code != Code::denied) {
    return cannot(Ending::misconfigured, action, "ZooKeeper rejects the request for {}: {}", quote(path),
                  is_refusal(reply) ? reply.text : "its answer does not fit");
  }
  Outcome denial =
      cannot(Ending::denied, action, "ZooKeeper denies access to {}; {}", quote(path), reply.text);
  denial.denied_path = path;
  return denial;
}

}  // namespace zklock::core
