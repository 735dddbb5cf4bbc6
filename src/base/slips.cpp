#include "base/slips.h"

#include <fmt/format.h>

#include "base/text.h"

namespace zklock {
namespace {

// Blanks, and what an editor or a web page puts in their place.
bool is_unseen(char32_t code) {
  return code == ' ' || (code >= '\t' && code <= '\r') || code == 0xa0 || code == 0xad ||
         (code >= 0x2000 && code <= 0x200f) || (code >= 0x2028 && code <= 0x202f) ||
         (code >= 0x205f && code <= 0x206f) || code == 0x3000 || code == 0xfeff;
}

bool is_quotation_mark(char32_t code) {
  return code == '"' || code == '\'' || (code >= 0x2018 && code <= 0x201f);
}

bool is_odd(char32_t code) {
  constexpr std::u32string_view punctuation = U"!#$%&()*,;<>?@[\\]^`{|}";
  const bool is_dash = code >= 0x2010 && code <= 0x2015;
  return is_unseen(code) || is_quotation_mark(code) || is_dash ||
         punctuation.find(code) != std::u32string_view::npos;
}

std::string in_words(char32_t code) {
  if (code == ' ') return "a space";
  if (code == '\r') return "a carriage return";
  if (code == '\n') return "a line break";
  if (code > ' ' && code < 0x7f) return quote(std::string(1, static_cast<char>(code)));
  return fmt::format("the character U+{:04X}", static_cast<unsigned>(code));
}

// A byte that is not UTF-8 is a letter in some other encoding.
char32_t take_code(std::string_view& text) { return take_character(text).code.value_or(U'x'); }

}  // namespace

std::optional<std::string> odd_character(std::string_view text) {
  while (!text.empty()) {
    if (const char32_t code = take_code(text); is_odd(code)) return in_words(code);
  }
  return std::nullopt;
}

bool is_variable(std::string_view text) {
  if (!text.starts_with('$')) return false;
  text.remove_prefix(1);
  if ((text.starts_with('{') && text.ends_with('}')) || (text.starts_with('(') && text.ends_with(')')))
    text = text.substr(1, text.size() - 2);
  return !text.empty() &&
         text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == std::string_view::npos;
}

std::optional<std::string> odd_edge(std::string_view name) {
  if (name.empty()) return std::nullopt;
  if (is_variable(name)) return "a variable that nothing has expanded";
  const char32_t first = take_code(name);
  char32_t last = first;
  while (!name.empty()) last = take_code(name);
  if (is_unseen(first) || first == '=') return in_words(first) + " at its start";
  if (is_unseen(last)) return in_words(last) + " at its end";
  if (is_quotation_mark(first) && is_quotation_mark(last)) return "quotes around it";
  return std::nullopt;
}

}  // namespace zklock
