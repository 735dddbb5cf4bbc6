#include "supervise/event_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/text.h"
#include "os/process/process.h"
#include "os/signals.h"
#include "supervise/printer.h"

namespace zklock::supervise {
namespace {

constexpr std::chrono::milliseconds longest_delay(250);

// False, with errno, on failure. One write keeps a line whole among those of other callers.
bool append_line(int fd, const std::string& line) {
  const ssize_t written = write(fd, line.data(), line.size());
  if (written < 0 || written == std::ssize(line)) return written >= 0;
  // The disk is full, and the next line must not follow half of this one.
  struct stat file {};
  if (fstat(fd, &file) == 0 && lseek(fd, 0, SEEK_CUR) == file.st_size)
    std::ignore = ftruncate(fd, file.st_size - written);
  errno = ENOSPC;
  return false;
}

// A file is opened for each line, so that it can be rotated. A FIFO is kept, or its reader would end.
bool write_line(const LogTarget& target, os::Fd& kept, const std::string& line) {
  if (target.fd || kept) return append_line(kept.get(), line);
  if (target.path.empty()) {
    syslog(LOG_USER | LOG_INFO, "%.*s", static_cast<int>(line.size()) - 1, line.c_str());
    return true;
  }
  os::Fd file(
      ::open(target.path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY, DEFFILEMODE));
  if (!file || !append_line(file.get(), line)) return false;
  if (struct stat kind{}; fstat(file.get(), &kind) == 0 && S_ISFIFO(kind.st_mode)) kept = std::move(file);
  return true;
}

// Whatever blocks from now on is interrupted every so often, so that writers cannot pile up.
void interrupt_every(int seconds) {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGALRM, &action, nullptr);
  const itimerval timer{{seconds, 0}, {seconds, 0}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

[[noreturn]] void run_writer(const LogTarget& target, Channel channel) noexcept {
  setsid();
  os::set_title(name_of_log_writer);
  os::Fd kept(target.fd ? fcntl(*target.fd, F_DUPFD, STDERR_FILENO + 1) : -1);
  os::close_all_but({channel.fd(), kept.get()});
  std::ignore = chdir("/");
  openlog("zklock", 0, LOG_USER);
  os::set_signal_mask(os::all_signals_but({SIGALRM}));
  for (bool complained = false; channel.fd() >= 0;) {
    interrupt_every(0);
    os::Poller poller;
    poller.watch(channel.fd());
    poller.wait();
    interrupt_every(1);
    while (const auto message = channel.receive()) {
      if (message->kind == Message::Kind::say && !write_line(target, kept, message->text) &&
          !std::exchange(complained, true)) {
        channel.send({.kind = Message::Kind::say,
                      .text = errno == ENXIO || errno == EAGAIN || errno == EINTR ? "nothing reads it"
                                                                                  : std::strerror(errno)});
      }
      if (message->kind != Message::Kind::ping) continue;
      // The keeper of an acquire may stay, and must not keep the caller's pipe open.
      kept.close();
      channel.send({Message::Kind::pong});
    }
  }
  _exit(0);
}

}  // namespace

void EventLog::open(const LogTarget& target, Format format) try {
  auto [ours, theirs] = Channel::make();
  const pid_t child = os::check(fork(), "start the writer of the log");
  if (child == 0) {
    os::set_signal_mask(os::all_signals_but({}));
    ours.close();
    if (fork() == 0) run_writer(target, std::move(theirs));
    _exit(0);
  }
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  channel_ = std::move(ours);
  format_ = std::move(format);
  name_ = target.path;
} catch (const std::exception& error) {
  complain(error.what());
}

void EventLog::add(const core::Log& event) const {
  if (channel_) channel_->send({.kind = Message::Kind::say, .text = format_(event)});
}

void EventLog::await_room() {
  if (fd() < 0 || stalled_) return;
  os::Poller poller;
  poller.watch(fd(), POLLOUT);
  poller.wake_at(os::now() + longest_delay);
  poller.wait();
  stalled_ = poller.events(fd()) == 0;
}

bool EventLog::hear() {
  while (const auto message = channel_ ? channel_->receive() : std::nullopt) {
    if (message->kind != Message::Kind::say) return true;
    complain(fmt::format("cannot write the log {}: {}; going on without", quote(name_), message->text));
  }
  return fd() < 0;
}

void EventLog::finish() {
  await_room();
  if (!channel_ || stalled_ || !channel_->send({Message::Kind::ping})) return;
  for (const os::Instant until = os::now() + longest_delay; !hear() && os::now() < until;) {
    os::Poller poller;
    poller.watch(fd());
    poller.wake_at(until);
    poller.wait();
  }
}

EventLog& event_log() {
  static EventLog only;
  return only;
}

}  // namespace zklock::supervise
