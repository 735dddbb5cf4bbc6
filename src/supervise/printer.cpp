#include "supervise/printer.h"

#include <unistd.h>

#include <cerrno>
#include <climits>

#include "os/process/terminal.h"
#include "os/signals.h"

namespace zklock::supervise {
namespace {

constexpr std::size_t longest_backlog = 65536;
constexpr std::string_view erase_line = "\r\033[K";

bool takes_output(os::Instant until) {
  os::Poller poller;
  poller.watch(STDERR_FILENO, POLLOUT);
  poller.wake_at(until);
  poller.wait();
  return poller.events(STDERR_FILENO) != 0;
}

}  // namespace

void Printer::say(std::string_view text) {
  show({});
  if (backlog_.size() < longest_backlog) backlog_.append("zklock: ").append(text).push_back('\n');
  flush();
}

void Printer::show(std::string_view text) {
  if (!showing_ && text.empty()) return;
  // In the background, the line belongs to somebody else.
  const bool ours = os::in_foreground(STDERR_FILENO);
  showing_ = ours && !text.empty();
  if (ours && backlog_.size() < longest_backlog) {
    backlog_ += erase_line;
    const std::string line = "zklock: " + std::string(text);
    if (showing_) backlog_ += os::fit(line, os::screen_size(STDERR_FILENO).columns - 1);
  }
  flush();
}

void Printer::prepare(os::Poller& poller) const {
  if (!backlog_.empty()) poller.watch(STDERR_FILENO, POLLOUT);
}

void Printer::flush() {
  while (!backlog_.empty() && takes_output({})) {
    const ssize_t written = os::write_briefly(STDERR_FILENO, std::string_view(backlog_).substr(0, PIPE_BUF));
    if (written < 0 && (errno == EAGAIN || errno == EINTR)) return;
    backlog_.erase(0, written > 0 ? static_cast<std::size_t>(written) : backlog_.size());
  }
}

void Printer::finish() {
  show({});
  const os::Instant until = os::now() + std::chrono::milliseconds(250);
  while (!backlog_.empty() && os::now() < until && takes_output(until)) flush();
}

Printer& printer() {
  static Printer only;
  return only;
}

void complain(std::string_view message) { printer().say(message); }

void print(std::string_view text) {
  if (os::write_all(STDOUT_FILENO, text)) return;
  if (errno == EPIPE) os::die_of(SIGPIPE);
  os::fail("write to stdout");
}

}  // namespace zklock::supervise
