#include "os/last_words.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "os/signals.h"

namespace zklock::os {
namespace {

struct Will {
  std::string path;
  std::array<std::string, SIGTERM + 1> words;
  std::atomic<int> fd = -1;
  std::atomic<pid_t> author = 0;  // a forked child has the handler too
} will;

void on_ending_signal(int signal) {
  if (getpid() == will.author) {
    constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY;
    write_briefly(will.fd >= 0 ? will.fd.load() : open(will.path.c_str(), flags, DEFFILEMODE),
                  will.words[signal]);
  }
  die_of(signal);
  _exit(128 + signal);
}

}  // namespace

void leave_last_words(const std::string& path, const std::function<std::string(int)>& words) {
  will.path = path;
  will.author = getpid();
  struct sigaction action {};
  action.sa_handler = on_ending_signal;
  action.sa_mask = all_signals_but({});
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    will.words.at(signal) = words(signal);
    if (!is_ignored(signal)) sigaction(signal, &action, nullptr);
  }
}

void direct_last_words(int fd) { will.fd = fd; }
void take_back_last_words() { will.author = 0; }

}  // namespace zklock::os
