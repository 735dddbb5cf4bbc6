// Name resolution that the loop can wait for. getaddrinfo may block for a minute, so it runs on a thread of
// its own, which shares nothing with the rest and is simply left behind at exit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/fd.h"

namespace zklock::os {

bool is_numeric_address(const std::string& host);

class Lookup {
 public:
  struct Answer {
    std::vector<std::string> addresses;  // numeric
    std::string error;
  };

  explicit Lookup(const std::string& host);

  int fd() const { return result_.get(); }
  std::optional<Answer> answer() const;

 private:
  Fd result_;
};

}  // namespace zklock::os
