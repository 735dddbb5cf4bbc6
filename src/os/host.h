// Facts about the host and the caller, and small files.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace zklock::os {

std::string host_name();
std::string user_name();
std::string user_name(uid_t user);
std::uint64_t random_number();
ServerTime time_of_day();
std::optional<std::string> variable(const std::string& name);

// Throws a std::system_error, with EFBIG for a file past the limit.
std::string read_file(const std::string& path, std::size_t limit);

// The time after which systemd takes this process for hung, if it has set one.
std::optional<Duration> watchdog_timeout();

// Sends lines like "READY=1" to systemd, if it asked for them. Never blocks, never fails.
void notify_service_manager(std::string_view state);

}  // namespace zklock::os
