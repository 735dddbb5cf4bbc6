// What /proc tells of a process, and what it shows of this one.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "os/fd.h"

namespace zklock::os {

// False in a PID namespace that has kept the /proc of an outer one.
bool proc_has_our_numbers();
pid_t number_in_proc(pid_t pid);
// These take such a number. They give -1 and nothing for a process that has gone, or is hidden.
pid_t number_in_our_namespace(pid_t listed);
std::string process_name(pid_t listed);

// The list of this thread's children.
Fd open_own_children();

// The status file of this process, which stays its own in a child; and from it, the signals sent to the
// process that it has not taken yet.
Fd open_own_status();
std::vector<int> pending_signals(const Fd& status);

// False for a zombie too. If that cannot be found out, it is taken to run.
bool is_running(pid_t pid);
// As far as /proc shows.
bool is_ancestor(pid_t pid);
// Likewise. A process counts as its own descendant.
bool descends_from(pid_t process, pid_t pid);

// How ps and pkill know this process. A title replaces the name and the command line.
void remember_command_line(int argc, char** argv);
void set_name(const char* name);
void set_title(const char* title);

}  // namespace zklock::os
