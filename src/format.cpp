// The compiled part of fmt, from its own headers. Debian ships it only as a shared library, which would slow
// every start; and header-only, it would be compiled again in every file.
#include <fmt/format-inl.h>

// The headers declare these two extern.
template char fmt::detail::decimal_point_impl<char>(fmt::detail::locale_ref);
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(
    fmt::detail::locale_ref);
