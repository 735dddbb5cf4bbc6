// systemd's protocols. They are for the one process that it has started, and that is zklock, not the command.
// A message that cannot be sent at once is dropped.
#pragma once

#include <future>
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

// Whether systemd has started this very process, and listens to it.
bool service_manager_listens();

// systemd drops what a service's other processes send. So they get a socket of ours, and we send it on.
//
// A thread does that. Anybody can send a descriptor, and closing one can block for as long as they like,
// which the process that may have to kill must not.
class NotifyRelay {
 public:
  // All signals must be blocked. Descriptors that are open by now stay so for as long as the relay runs.
  NotifyRelay();
  NotifyRelay(const NotifyRelay&) = delete;
  NotifyRelay& operator=(const NotifyRelay&) = delete;
  // Waits a moment for the last messages to be passed on.
  ~NotifyRelay();

  // For their NOTIFY_SOCKET; empty if the socket could not be made.
  const std::string& address() const { return address_; }

 private:
  Fd socket_;
  std::string address_;
  std::future<void> drained_;
};

}  // namespace zklock::os
