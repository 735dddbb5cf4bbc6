#include <unistd.h>

#include <cerrno>

#include "cli/commands/commands.h"
#include "os/fd.h"
#include "os/signals.h"

namespace zklock::cli {

void print(std::string_view text) {
  if (os::write_all(STDOUT_FILENO, text)) return;
  if (errno == EPIPE) os::die_of(SIGPIPE);
  os::fail("write to stdout");
}

}  // namespace zklock::cli
