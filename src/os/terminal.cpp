#include "os/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace zklock::os {

bool is_screen(int fd) {
  const char* type = std::getenv("TERM");
  return isatty(fd) == 1 && (type == nullptr || std::string_view(type) != "dumb");
}

bool in_foreground(int fd) { return tcgetpgrp(fd) == getpgrp(); }

ScreenSize screen_size(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
  return {size.ws_col, size.ws_row};
}

TerminalModes::TerminalModes() {
  for (int fd = 0; fd <= STDERR_FILENO && fd_ < 0; ++fd) {
    if (in_foreground(fd) && tcgetattr(fd, &modes_) == 0) fd_ = fd;
  }
}

void TerminalModes::restore() const {
  if (fd_ >= 0 && in_foreground(fd_)) tcsetattr(fd_, TCSANOW, &modes_);
}

}  // namespace zklock::os
