#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace zklock {
namespace {

bool disturbs_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;
}

std::optional<char32_t> decode(std::string_view bytes) {
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  char32_t code = static_cast<unsigned char>(bytes[0]) & (0x7fU >> bytes.size());
  for (const unsigned char byte : bytes.substr(1)) {
    if ((byte & 0xc0U) != 0x80) return std::nullopt;
    code = code << 6U | (byte & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < smallest.at(bytes.size()) || code > 0x10ffff || surrogate) return std::nullopt;
  return code;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view take_span(std::string_view& text, std::string_view alphabet) {
  const auto span = text.substr(0, text.find_first_not_of(alphabet));
  text = trim(text.substr(span.size()));
  return span;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (;;) {
    const auto end = text.find(separator);
    pieces.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string> lines_of(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<std::string> lines;
  while (!text.empty()) {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.emplace_back(trim(line));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  return lines;
}

Character take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  Character character{text.substr(0, 1), std::nullopt};
  if (length == 0) {
    character.code = lead;
  } else if (length >= 2 && length <= 4 && length <= text.size()) {
    character.code = decode(text.substr(0, length));
    if (character.code) character.bytes = text.substr(0, length);
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (code && !disturbs_terminal(*code)) {
      result += bytes;
    } else {
      for (const unsigned char byte : bytes) result += fmt::format("\\x{:02x}", byte);
    }
  }
  return result;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 300;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+:,./_-";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char c : printable(text)) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + '\'';
}

}  // namespace zklock
