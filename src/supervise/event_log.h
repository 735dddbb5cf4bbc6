// The one way to the file or the syslog of --log. A process of its own writes it, so that a disk or a socket
// that hangs holds up nothing else; lines that it does not take are dropped. It ends once no process of the
// call is left to send it any.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/machine/step.h"
#include "os/poller.h"
#include "supervise/channel.h"

namespace zklock::supervise {

inline constexpr const char* name_of_log_writer = "zk-log";

struct LogTarget {
  std::string path;       // absolute; or none, for syslog
  std::optional<int> fd;  // if the path stands for one of the caller's
};

class EventLog {
 public:
  using Format = std::function<std::string(const core::Log&)>;
  // Ahead of becoming a subreaper, or the writer would be a child. Without this the rest does nothing.
  void open(const LogTarget& target, Format format);

  void add(const core::Log& event) const;
  // For a command that holds nothing, and has many events at once. Once that has failed, it waits no more.
  void await_room();
  int fd() const { return channel_ ? channel_->fd() : -1; }

  // Passes on the writer's complaint. Returns whether that has caught up.
  bool hear();
  // Waits a moment for that.
  void finish();

 private:
  std::optional<Channel> channel_;
  Format format_;
  std::string name_;
  bool stalled_ = false;
};

// That of this process, which its keepers inherit.
EventLog& event_log();

}  // namespace zklock::supervise
