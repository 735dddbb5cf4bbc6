#include "os/process/witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/poller.h"
#include "os/process/process.h"
#include "os/signals.h"

namespace zklock::os {
namespace {

// It comes back with the answer filled in.
struct Question {
  int number = 0;
  int signal = 0;
  pid_t sender = 0;
  std::chrono::milliseconds patience{};
  bool answer = false;
};

[[noreturn]] void bear_witness(int line) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (Question asked; recv(line, &asked, sizeof asked, 0) == sizeof asked;) {
    asked.answer = take_signal(asked.signal, asked.patience) == asked.sender;
    send(line, &asked, sizeof asked, MSG_NOSIGNAL);
  }
  _exit(0);
}

// The witness is a grandchild, as the command is. Whoever signals a process and its children misses both.
[[noreturn]] void keep_witness(int line) noexcept try {
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  // Nothing with "zklock" in it, or what pkill sends by that name would pass for the group's.
  set_title("zk-witness");
  close_all_but({line});
  const pid_t witness = check(fork(), "start a process");
  if (witness == 0) bear_witness(line);
  for (Poller poller; poller.events(line) == 0; poller.wait()) {
    poller = {};
    poller.watch(line, 0);
  }
  kill(witness, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(witness, nullptr, 0));
  _exit(0);
} catch (const std::exception&) {
  _exit(1);
}

}  // namespace

Witness::Witness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  line_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  pid_ = fork();
  if (pid_ == 0) keep_witness(theirs.get());
}

Witness::~Witness() {
  line_.close();
  if (pid_ > 0 && kill(pid_, SIGCONT) == 0) TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

bool Witness::had(int signal, pid_t sender, std::chrono::milliseconds patience) {
  Question question{++questions_, signal, sender, patience};
  if (send(line_.get(), &question, sizeof question, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return false;
  // Bounded, as it may be stopped. An answer that comes too late is passed over by the next question.
  for (const Instant until = now() + patience + std::chrono::milliseconds(500); now() < until;) {
    Poller poller;
    poller.watch(line_.get());
    poller.wake_at(until);
    poller.wait();
    const ssize_t size = recv(line_.get(), &question, sizeof question, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) continue;
    if (size != sizeof question) return false;
    if (question.number == questions_) return question.answer;
  }
  return false;
}

}  // namespace zklock::os
