#include "os/process/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/text.h"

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

std::size_t width(std::string_view text) {
  // zklock prints UTF-8 whatever the caller's locale.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t callers = uselocale(utf8);
  std::size_t columns = 0;
  // A character that the C library does not know gives -1, and counts as one column.
  while (!text.empty())
    columns += std::abs(wcwidth(static_cast<wchar_t>(take_character(text).code.value_or('?'))));
  uselocale(callers);
  return columns;
}

std::string_view fit(std::string_view text, std::size_t columns) {
  std::size_t size = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = take_character(rest).bytes;
    const std::size_t needed = width(character);
    if (needed > columns) break;
    columns -= needed;
    size += character.size();
  }
  return text.substr(0, size);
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
