// The front stops without waiting for the command to.
#include "core/front/job_control.h"

namespace zklock::core {

int JobControl::take_stop(Time /*now*/, CommandState /*command*/) {
  const int signal = stop_signal_;
  stopped_ |= signal != 0;
  stop_signal_ = 0;
  return signal;
}

}  // namespace zklock::core
