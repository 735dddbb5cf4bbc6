// Which server to try next, how long to give it, and what to tell the user when none works.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/machine/outcome.h"
#include "core/machine/protocol.h"

namespace zklock::core {

class ServerChoice {
 public:
  // The seed spreads a fleet over the servers.
  ServerChoice(std::vector<std::string> servers, std::uint64_t seed);

  std::size_t current() const { return current_; }
  const std::string& current_name() const { return servers_[current_]; }

  // A handshake proves too little: a server may turn us away at the first request.
  void answered();
  void proved_stable() { failures_ = silences_ = 0; }
  void dial_timed_out() { ++silences_; }
  void failed(const Disconnected& why);

  // Short at first, so that a silent server costs little. But all may be slow, so after two silences one gets
  // long, and each round is more patient.
  Duration dial_time() const;
  Duration pause() const;

  // Every server has failed in a way that trying again will not mend.
  bool hopeless() const;
  Outcome failure() const;

 private:
  std::size_t round() const { return failures_ / servers_.size(); }

  std::vector<std::string> servers_;
  std::vector<std::optional<Disconnected>> faults_;
  std::size_t current_;
  std::size_t failures_ = 0;
  std::size_t silences_ = 0;
};

}  // namespace zklock::core
