// Preloaded into zklock, to stand in for what a test cannot arrange for real.
//
//   MEDDLE_HOSTS    a directory: NAME.test resolves to the addresses in the file of that name, fails if there
//                   is none, and hangs if it says "hang". No such name ever reaches a real resolver.
//   MEDDLE_STUCK    a file: once it exists, the next send on a TCP socket blocks until it is removed.
//   MEDDLE_SEND     a file: once it exists, the next send on a TCP socket fails, and removes it.
//   MEDDLE_SKEW     seconds to add to the time of day.
//   MEDDLE_CLOCK    a file with the seconds since 1970 at which the time of day stands, before any skew.
//   MEDDLE_NO_KILL  if set, a KILL seems to be sent, and is not.
//   MEDDLE_NO_EXEC  a file: while it exists, a parked child waits just before it takes the caller's signals.
//   MEDDLE_FILTER   if set, unshare is forbidden, as by a filter on system calls.
#include <dlfcn.h>
#include <netdb.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string>

namespace {

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool flagged(const char* variable) {
  const char* path = std::getenv(variable);
  return path != nullptr && access(path, F_OK) == 0;
}

bool is_tcp(int fd) {
  int domain = 0;
  socklen_t size = sizeof domain;
  return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 && domain != AF_UNIX;
}

}  // namespace

extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* req, addrinfo** pai) {
  auto* resolve = real<decltype(getaddrinfo)>("getaddrinfo");
  const char* directory = std::getenv("MEDDLE_HOSTS");
  if (directory == nullptr || std::string(name).find(".test") == std::string::npos)
    return resolve(name, service, req, pai);
  std::ifstream file(std::string(directory) + '/' + name);
  int result = EAI_AGAIN;
  for (std::string address; file >> address;) {
    if (address == "hang") {
      sleep(120);
      break;
    }
    result = resolve(address.c_str(), service, req, pai);
    while (result == 0 && *pai != nullptr) pai = &(*pai)->ai_next;
  }
  return result;
}

extern "C" ssize_t send(int fd, const void* buf, size_t n, int flags) {
  while (is_tcp(fd) && flagged("MEDDLE_STUCK")) usleep(10000);
  if (const char* path = std::getenv("MEDDLE_SEND"); path != nullptr && is_tcp(fd) && unlink(path) == 0) {
    errno = EPIPE;
    return -1;
  }
  return real<decltype(send)>("send")(fd, buf, n, flags);
}

extern "C" int unshare(int flags) {
  if (std::getenv("MEDDLE_FILTER") == nullptr) return real<decltype(unshare)>("unshare")(flags);
  errno = EPERM;
  return -1;
}

extern "C" int clock_gettime(clockid_t clock_id, timespec* tp) {
  const int result = real<decltype(clock_gettime)>("clock_gettime")(clock_id, tp);
  if (clock_id != CLOCK_REALTIME) return result;
  if (const char* path = std::getenv("MEDDLE_CLOCK")) {
    std::ifstream(path) >> tp->tv_sec;
    tp->tv_nsec = 0;
  }
  if (const char* skew = std::getenv("MEDDLE_SKEW")) tp->tv_sec += std::strtol(skew, nullptr, 10);
  return result;
}

extern "C" int kill(pid_t pid, int sig) {
  if (sig == SIGKILL && std::getenv("MEDDLE_NO_KILL") != nullptr) return 0;
  return real<decltype(kill)>("kill")(pid, sig);
}

extern "C" int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  while (flagged("MEDDLE_NO_EXEC")) usleep(10000);
  return real<decltype(sigtimedwait)>("sigtimedwait")(set, info, timeout);
}

extern "C" time_t time(time_t* timer) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (timer != nullptr) *timer = now.tv_sec;
  return now.tv_sec;
}
