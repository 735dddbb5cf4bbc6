// Name resolution.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace zklock::os {

bool is_numeric_address(const std::string& host);

// Numeric, and at least one.
using Addresses = Result<std::vector<std::string>>;

// It may block for a minute.
Addresses look_up(const std::string& host);

// By /etc/hosts, for a name: it never waits for a name server.
bool is_loopback(const std::string& host);

// For a scope, this thread asks no name server, so that a library's lookups fail at once instead of waiting
// for one that is silent. /etc/hosts still answers.
class WithoutNameServers {
 public:
  WithoutNameServers();
  WithoutNameServers(const WithoutNameServers&) = delete;
  WithoutNameServers& operator=(const WithoutNameServers&) = delete;
  ~WithoutNameServers();

 private:
  int servers_;
};

}  // namespace zklock::os
