// systemd's protocols. They are for the one process that it has started, and that is zklock, not the command.
// A message that cannot be sent at once is dropped.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "os/fd.h"

namespace zklock::os {

// Whether a variable such as LISTEN_PID has the pid of this process.
bool names_this_process(const std::string& name);

// The time after which systemd takes this process for hung, if it has set one.
std::optional<Duration> watchdog_timeout();

// Sends lines like "READY=1", if systemd has asked for them.
void notify_service_manager(std::string_view state, std::span<const int> descriptors = {});

// systemd drops what a service's other processes send. So they get a socket of ours, and we send it on.
class NotifyRelay {
 public:
  // Does nothing unless systemd has started this very process, and listens to it.
  NotifyRelay();

  // For their NOTIFY_SOCKET; empty if there is no relay.
  const std::string& address() const { return address_; }
  int fd() const { return socket_.get(); }
  void pass_on() const;

 private:
  Fd socket_;
  std::string address_;
};

}  // namespace zklock::os
