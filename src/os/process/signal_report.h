// What this process writes if HUP, INT, QUIT or TERM ends it before it has a loop to hear of them.
#pragma once

#include <functional>
#include <string>

namespace zklock::os {

// The words replace the file, until they are directed to a descriptor; so a signal that comes in the middle
// of opening the file is covered too.
void report_on_signal(const std::string& path, const std::function<std::string(int signal)>& words);
void direct_signal_report(int fd);
void cancel_signal_report();

}  // namespace zklock::os
