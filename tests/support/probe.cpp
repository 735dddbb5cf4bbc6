// The command that tests run under a lock. It appends "SECONDS TAG TOKEN SLOT" to a log every 10 ms, so that
// the log alone shows who was alive when.
//
//   probe LOG TAG [deaf] [hidden] [brood] [idle=N] [busy=N] [chain=N] [for=SECONDS] [until=FILE]
//
// A deaf probe ignores TERM. A hidden one is not dumpable, so hidepid hides it even from its own user. One
// with a brood has a double-forked grandchild, in a session of its own, that logs as well. Before it first
// logs, it can start N children that sleep, or that spin once the file "go" exists, or N descendants each of
// which is the child of the last. No probe lasts more than two minutes, nor spins for more than 30 s.
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

double seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "-";
}

[[noreturn]] void doze() {
  sleep(120);
  _exit(0);
}

void start_idle(int count) {
  while (count-- > 0) {
    if (fork() == 0) doze();
  }
}

// They spin when the descriptor that is returned is closed.
int start_busy(int count) {
  std::array<int, 2> gate{};
  if (pipe(gate.data()) != 0) std::abort();
  while (count-- > 0) {
    if (fork() != 0) continue;
    close(gate[1]);
    char nothing = 0;
    const double end = read(gate[0], &nothing, 1) == 0 ? seconds() + 30 : 0;
    while (seconds() < end) {
    }
    _exit(0);
  }
  return gate[1];
}

// Returns in the grandchild too.
void start_brood() {
  if (fork() != 0) return;
  setsid();
  if (fork() != 0) _exit(0);
}

// Returns in the last.
void start_chain(int count) {
  while (count-- > 0) {
    if (fork() != 0) doze();
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  double end = seconds() + 120;
  std::string stop_file;
  bool brood = false;
  int gate = -1;
  for (const auto& word : words) {
    if (word == "deaf") std::signal(SIGTERM, SIG_IGN);
    if (word == "hidden") prctl(PR_SET_DUMPABLE, 0);
    if (word.starts_with("idle=")) start_idle(std::stoi(word.substr(5)));
    if (word.starts_with("busy=")) gate = start_busy(std::stoi(word.substr(5)));
    if (word.starts_with("chain=")) start_chain(std::stoi(word.substr(6)));
    if (word.starts_with("for=")) end = seconds() + std::stod(word.substr(4));
    if (word.starts_with("until=")) stop_file = word.substr(6);
    brood |= word == "brood";
  }
  if (brood) start_brood();
  const int log = open(words.at(0).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    dprintf(log, "%.6f %s %s %s\n", seconds(), words.at(1).c_str(), variable("ZKLOCK_TOKEN"),
            variable("ZKLOCK_SLOT"));
    if (gate >= 0 && access("go", F_OK) == 0) close(std::exchange(gate, -1));
    if (seconds() >= end || access(stop_file.c_str(), F_OK) == 0) return 0;
  }
}
