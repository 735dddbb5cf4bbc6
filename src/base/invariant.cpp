#include "base/invariant.h"

#include <stdexcept>
#include <string>

namespace zklock {

void invariant(bool holds, const char* what) {
  if (!holds) throw std::logic_error(std::string("cannot go on, for a bug in zklock: ") + what);
}

}  // namespace zklock
