// Text that is legal, but more likely a slip than meant: the rest of a URL, a comment, quotes or a variable
// that no shell has seen, or a character that came along unseen. Taken as it is, it would name another lock.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace zklock {

// Each gives the slip in words, such as "a space" or "';'", to follow "it has".

// The first character that is neither a letter or digit, of any script, nor one of -_./:=+~
std::optional<std::string> odd_character(std::string_view text);

// For a name, which may have anything inside: something unseen at an end, quotes around it, a leading "=", or
// a variable in its place.
std::optional<std::string> odd_edge(std::string_view name);

// Whether all of it is $NAME, ${NAME} or $(NAME).
bool is_variable(std::string_view text);

}  // namespace zklock
