#include "os/process/signal_report.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "os/signals.h"

namespace zklock::os {
namespace {

struct Pending {
  std::string path;
  std::array<std::string, SIGTERM + 1> words;
  std::atomic<int> fd = -1;
  std::atomic<pid_t> author = 0;  // a forked child has the handler too
} pending;

void on_ending_signal(int signal) {
  if (getpid() == pending.author) {
    constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY;
    write_briefly(pending.fd >= 0 ? pending.fd.load() : open(pending.path.c_str(), flags, DEFFILEMODE),
                  pending.words[signal]);
  }
  die_of(signal);
  _exit(128 + signal);
}

}  // namespace

void report_on_signal(const std::string& path, const std::function<std::string(int)>& words) {
  pending.path = path;
  pending.author = getpid();
  struct sigaction action {};
  action.sa_handler = on_ending_signal;
  action.sa_mask = all_signals_but({});
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    pending.words.at(signal) = words(signal);
    if (!is_ignored(signal)) sigaction(signal, &action, nullptr);
  }
}

void direct_signal_report(int fd) { pending.fd = fd; }
void cancel_signal_report() { pending.author = 0; }

}  // namespace zklock::os
