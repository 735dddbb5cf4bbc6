// The command that tests run under a lock. It appends "SECONDS TAG TOKEN SLOT" to a log every 10 ms, so that
// the log alone shows who was alive when.
//
//   probe LOG TAG [deaf] [brood] [for=SECONDS] [until=FILE]
//
// A deaf probe ignores TERM. One with a brood has a double-forked grandchild, in a session of its own, that
// logs as well. No probe lasts more than two minutes.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

double seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "-";
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  double end = seconds() + 120;
  std::string stop_file;
  bool brood = false;
  for (const auto& word : words) {
    if (word == "deaf") std::signal(SIGTERM, SIG_IGN);
    if (word.starts_with("for=")) end = seconds() + std::stod(word.substr(4));
    if (word.starts_with("until=")) stop_file = word.substr(6);
    brood |= word == "brood";
  }
  if (brood && fork() == 0) {
    setsid();
    if (fork() != 0) _exit(0);
  }
  const int log = open(words.at(0).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    dprintf(log, "%.6f %s %s %s\n", seconds(), words.at(1).c_str(), variable("ZKLOCK_TOKEN"),
            variable("ZKLOCK_SLOT"));
    if (seconds() >= end || access(stop_file.c_str(), F_OK) == 0) return 0;
  }
}
