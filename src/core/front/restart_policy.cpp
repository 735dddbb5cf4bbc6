#include "core/front/restart_policy.h"

#include <fmt/format.h>

#include "core/front/job_control.h"

namespace zklock::core {

void RestartPolicy::signalled(const Signalled& event) {
  if (asks_to_end(event, plan_.purpose)) ending_signal_ = event.signal;
}

std::optional<Outcome> RestartPolicy::granted() {
  if (outcome_ || ending_signal_ != 0) return std::nullopt;
  outcome_ = checkpoint_.outcome({});
  outcome_->ending = Ending::acquired;
  return outcome_;
}

void RestartPolicy::cannot_print_token() {
  outcome_ = {Ending::system_error,
              fmt::format("cannot print the token, so the lock is released again{}; check where stdout goes",
                          plan_.owner ? ", unless its owner had it before" : "")};
}

RestartPolicy::Next RestartPolicy::keeper_ended(int signal, std::string message) {
  if (outcome_) return {};
  legacy_.message = std::move(message);
  if (!checkpoint_.finished && !legacy_.inherited) return take_over(signal);
  if (crashed_ || !checkpoint_.finished) {
    outcome_ = {Ending::system_error};
    return {};
  }
  const Checkpoint last = std::exchange(checkpoint_, {});
  if (!last.stand_again) outcome_ = last.outcome(legacy_.message);
  legacy_.inherited.reset();
  legacy_.past = checkpoint_.past = last.past;
  legacy_.past.has_stood = true;
  return {.starts_keeper = last.stand_again, .restores_terminal = last.cut_short};
}

RestartPolicy::Next RestartPolicy::take_over(int signal) {
  legacy_.inherited = checkpoint_;
  crashed_ = signal == 0;
  Next next{.starts_keeper = true, .kills_tree = checkpoint_.has_tree};
  // One that crashed has said why.
  if (!crashed_) {
    next.message = fmt::format("{} lock {}: its keeper process died of signal {}",
                               checkpoint_.has_tree ? "lost" : "leaving", plan_.quoted(), signal);
  }
  return next;
}

}  // namespace zklock::core
