// What the core asks for, in words for a trace or a story.
#pragma once

#include <string>

#include "core/machine/step.h"

namespace zklock::sim {

std::string in_words(core::Role role);
std::string in_words(const core::Request& request);
std::string in_words(const core::EndTree& end);
std::string signal_in_words(int signal);

}  // namespace zklock::sim
