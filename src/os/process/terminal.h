// What zklock needs to know about the terminal. It never takes the terminal over.
#pragma once

#include <termios.h>

#include <cstddef>
#include <string_view>

namespace zklock::os {

// Whether fd is a terminal that understands cursor movement.
bool is_screen(int fd);
bool in_foreground(int fd);

struct ScreenSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};
ScreenSize screen_size(int fd);

// The columns that printable text takes on a terminal, and as much of its start as fits in so many.
std::size_t width(std::string_view text);
std::string_view fit(std::string_view text, std::size_t columns);

// A command that is killed cannot turn echo back on, so this does it.
class TerminalModes {
 public:
  TerminalModes();
  void restore() const;

 private:
  int fd_ = -1;
  termios modes_{};
};

}  // namespace zklock::os
