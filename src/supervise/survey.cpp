#include "supervise/survey.h"

#include <unistd.h>

#include "os/process/privilege.h"
#include "os/process/process.h"
#include "supervise/event_log.h"

namespace zklock::supervise {

std::vector<core::Process> find_in_sessions(const os::Tree& tree, const std::set<pid_t>& sessions) {
  std::vector<core::Process> found;
  // One walk gives up on a process that keeps forking and ending, and to find nothing frees the lock.
  for (std::vector<pid_t> walked; found.empty() && walked != tree.children();) {
    walked = tree.children();
    tree.walk([&](pid_t listed) {
      const pid_t pid = tree.own_number(listed);
      const bool inside = pid > 0 && sessions.contains(getsid(pid)) && os::is_running(pid);
      if (inside) found.push_back({pid, os::process_name(listed)});
      return !inside;
    });
  }
  return found;
}

std::vector<core::Process> find_unkillable(const os::Tree& tree, const std::set<pid_t>& passed_over) {
  std::vector<core::Process> found;
  tree.walk([&](pid_t listed) {
    const pid_t pid = tree.own_number(listed);
    if (passed_over.contains(pid)) return false;
    if (os::refuses_signals(pid)) found.push_back({pid, os::process_name(listed)});
    return found.empty();
  });
  return found;
}

std::vector<core::Process> find_others(const os::Tree& tree, const std::set<pid_t>& passed_over) {
  std::vector<core::Process> found;
  for (const pid_t listed : tree.children()) {
    const pid_t pid = tree.own_number(listed);
    const std::string name = os::process_name(listed);
    // That of a zklock inside the command ends a moment after it.
    if (pid > 0 && !passed_over.contains(pid) && name != name_of_log_writer) found.push_back({pid, name});
  }
  return found;
}

std::set<pid_t> find_in_group(const os::Tree& tree, std::optional<pid_t> group) {
  std::set<pid_t> found;
  tree.walk([&](pid_t listed) {
    if (!group || getpgid(tree.own_number(listed)) == group) found.insert(listed);
    return true;
  });
  return found;
}

}  // namespace zklock::supervise
