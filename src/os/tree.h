// The descendants of a process, found through /proc/PID/task/*/children.
//
// Signals go through each process's /proc directory, not its number. So they cannot hit a stranger even when
// /proc belongs to an outer PID namespace. The numbers in this interface are those of /proc.
#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

#include "os/fd.h"

namespace zklock::os {

// Throws unless this system lets us find and signal descendants.
void require_tree_access();

Fd open_own_process();
std::vector<pid_t> children_of(const Fd& process);
// Those sent to it that it has not taken yet.
std::vector<int> pending_signals(const Fd& process);

// Sends every descendant TERM, and CONT so that a stopped one can act on it.
void terminate_descendants();

struct KillReport {
  bool found = false;  // any at all, zombies included
  pid_t refused = 0;   // one that we may not signal
};

// One pass, parents first. A process can fork or be reparented under its feet, so the caller repeats it until
// no child is left. Safe in a signal handler.
KillReport kill_descendants(std::span<const pid_t> spared = {}) noexcept;

}  // namespace zklock::os
