// Handling for text that users and other programs supply. It may be any bytes at all.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zklock {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

// Removes the longest run of those characters from the front of the text, and the spaces after it.
std::string_view take_span(std::string_view& text, std::string_view alphabet);
inline constexpr std::string_view lower_case_letters = "abcdefghijklmnopqrstuvwxyz";

// The trimmed pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

// The same for the lines of a file, however its editor has marked its start and their ends.
std::vector<std::string> lines_of(std::string_view text);

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // none for a byte that is not valid UTF-8
};
// Removes one character from the front of text, which must not be empty.
Character take_character(std::string_view& text);

// Safe to show on a terminal: controls, direction overrides and invalid UTF-8 become \xNN.
std::string printable(std::string_view text);

// Printable, in quotes, and cut to a length that suits a message.
std::string quote(std::string_view text);

// Printable, and quoted if a shell would need that: for a command that a message suggests.
std::string shell_word(std::string_view text);

}  // namespace zklock
