// Signals as events, and the caller's signal state kept for the command.
#pragma once

#include <chrono>
#include <csignal>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "os/fd.h"

namespace zklock::os {

sigset_t signal_set(std::initializer_list<int> signals);
sigset_t all_signals_but(std::initializer_list<int> signals);
void set_signal_mask(const sigset_t& mask);

// What this process was started with, as far as zklock changes it.
class CallerSignals {
 public:
  // Also makes sure that SIGCHLD is not ignored, or children would vanish with their status.
  CallerSignals();

  bool blocks(int signal) const { return sigismember(&mask_, signal) == 1; }
  void restore() const;

 private:
  sigset_t mask_{};
  struct sigaction child_ {};
  struct sigaction resume_ {};
};

bool is_ignored(int signal);

// By its name, in any case and with or without SIG, or by its number.
std::optional<int> signal_named(std::string_view text);

// Takes a blocked signal if it is waiting, or comes within so long. Returns its sender.
std::optional<pid_t> take_signal(int signal, std::chrono::milliseconds patience = {});

class SignalQueue {
 public:
  struct Arrival {
    int signal;
    bool from_kernel;  // as from a terminal, rather than from kill(2)
    pid_t sender;      // 0 for the kernel, or a process outside our PID namespace
  };

  // The signals must be blocked.
  explicit SignalQueue(const sigset_t& signals);

  int fd() const { return fd_.get(); }
  std::optional<Arrival> take() const;

 private:
  Fd fd_;
};

// Keeps signals blocked for a scope.
class Blocked {
 public:
  Blocked(std::initializer_list<int> signals);
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;
  ~Blocked() { set_signal_mask(previous_); }

 private:
  sigset_t previous_{};
};

// Dies of the signal, without a core dump. Returns only in PID 1, which the kernel shields.
void die_of(int signal);

// Takes the default action of a blocked TSTP, TTIN or TTOU, unless a CONT has come since. Returns when the
// process is continued.
void stop_for(int signal);

// A write that returns within moments even if it would block, and that no signal of its own making ends.
ssize_t write_briefly(int fd, std::string_view data);

// Has the kernel send us SIGCONT when the descriptor becomes readable or its other end closes.
void resume_on_activity(const Fd& fd);

}  // namespace zklock::os
