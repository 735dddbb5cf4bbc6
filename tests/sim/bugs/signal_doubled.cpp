// A signal is passed on although the command has had it.
#include "core/front/job_control.h"

namespace zklock::core {

Spread::To Spread::judge(int signal, const Sightings& /*seen*/) {
  last_to_all_ = signal;
  return To::front;
}

}  // namespace zklock::core
