// The status of locks in Prometheus's text format. Metrics and labels may be added, but never removed or
// changed.
#pragma once

#include <string>

#include "core/lock/view.h"

namespace zklock::cli {

std::string locks_metrics(const core::Locks& locks);

}  // namespace zklock::cli
