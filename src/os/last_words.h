// What this process writes if HUP, INT, QUIT or TERM ends it before it has a loop to hear of them.
#pragma once

#include <functional>
#include <string>

namespace zklock::os {

// They replace the file, until they are directed to a descriptor; so a signal that comes in the middle of
// opening the file is covered too.
void leave_last_words(const std::string& path, const std::function<std::string(int signal)>& words);
void direct_last_words(int fd);
void take_back_last_words();

}  // namespace zklock::os
