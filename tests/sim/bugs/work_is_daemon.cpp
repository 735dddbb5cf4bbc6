// All that a command leaves is taken for a daemon.
#include "core/call/lookout.h"

namespace zklock::core {

bool Lookout::hear(const Surveyed& news) { return news.sought == Sought::work; }

}  // namespace zklock::core
