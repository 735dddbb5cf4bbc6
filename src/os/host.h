// Facts about the host and the caller, and small files.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace zklock::os {

std::string host_name();
std::string user_name();
std::string user_name(uid_t user);
std::uint64_t random_number();
ServerTime time_of_day();
std::optional<std::string> variable(const std::string& name);

// Texts to be compared. The first is equal only where a pid means the same: in one boot and PID namespace.
// The second lasts through a reboot where the machine has a network card of its own, whose address a clone
// cannot share. A container is a machine of its own.
std::string pid_space();
std::string machine_identity();

// Throws a std::system_error, with EFBIG for a file past the limit.
std::string read_file(const std::string& path, std::size_t limit);

}  // namespace zklock::os
