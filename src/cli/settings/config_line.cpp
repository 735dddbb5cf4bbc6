#include "cli/settings/config_line.h"

#include <algorithm>

#include "base/slips.h"
#include "base/text.h"

namespace zklock::cli {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool is_blank_or_comment(std::string_view text) {
  text = trim(text);
  return text.empty() || text.starts_with('#') || text.starts_with(';');
}

Result<std::string> quoted_value(std::string_view text) {
  for (auto end = text.find(text[0], 1); end != nowhere; end = text.find(text[0], end + 1)) {
    if (is_blank_or_comment(text.substr(end + 1))) return std::string(text.substr(1, end - 1));
  }
  return Problem{"it opens a quote that does not end with the value; put one pair around the whole of it"};
}

// For the servers and the root, a ; is not assumed to begin a comment: a part cut off means other locks.
Result<std::string> bare_value(std::string_view text, bool names_place) {
  for (auto at = text.find_first_of("#;"); at != nowhere; at = text.find_first_of("#;", at + 1)) {
    const std::string_view before = text.substr(0, at);
    if (!before.ends_with(' ') && !before.ends_with('\t')) {
      if (text[at] == ';') continue;
      return Problem{"it has a # inside a word; put a space before a comment, or quotes around the value"};
    }
    if (text[at] == ';' && names_place) {
      return Problem{
          "the ; could begin a comment, or be a part of the value; begin a comment with #, put commas "
          "between servers, or write a path as in \"/a ; b/\", with the quotes and the last slash"};
    }
    return std::string(trim(before));
  }
  return std::string(trim(text));
}

bool has_shell_variable(const std::string& value) {
  for (auto at = value.find('$'); at != nowhere; at = value.find('$', at + 1)) {
    if (value.find_first_of("({abcdefghijklmnopqrstuvwxyz", at) == at + 1) return true;
  }
  return false;
}

}  // namespace

Result<Assignment> parse_config_line(std::string_view line) {
  if (is_blank_or_comment(line)) return Assignment{};
  if (trim(line).starts_with('[')) return Problem{"the file has no sections; remove this line"};
  const std::string lowered = lower(line);
  std::string_view rest = lowered;
  take_span(rest, " \t\"'");
  std::string key(take_span(rest, "abcdefghijklmnopqrstuvwxyz0123456789-_."));
  take_span(rest, "\"'");
  std::ranges::replace(key, '_', '-');
  if (key == "tls" && is_blank_or_comment(rest)) return Assignment{key, "true"};
  if (key.empty() || !rest.starts_with('=')) return Problem{"it is not of the form key = value"};

  const std::string_view text = line.substr(line.find('=') + 1);
  const bool literal = trim(text).starts_with('\'');
  const bool quoted = literal || trim(text).starts_with('"');
  const auto value = quoted ? quoted_value(trim(text)) : bare_value(text, key == "root" || key == "servers");
  if (!value) return value.problem();
  if (!literal && has_shell_variable(lower(*value)))
    return Problem{
        "nothing is expanded here; write the value out, or put it in single quotes if the $ is meant"};
  if (const auto odd = odd_edge(*value); odd && !quoted)
    return Problem{"the value has " + *odd +
                   "; remove that, or if it is meant, put single quotes around the value"};
  return Assignment{key, *value};
}

}  // namespace zklock::cli
