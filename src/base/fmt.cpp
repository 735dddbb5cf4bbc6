// The part of fmt that is compiled once. Debian has that only as a shared library, which would bring the
// shared C++ library with it; and header-only fmt nearly doubles the time to compile every other file.
#include <fmt/format-inl.h>

// The templates that fmt's other headers only declare. These spellings suit fmt 9 to 12, between which
// locale_ref has left the namespace detail.
FMT_BEGIN_NAMESPACE
using namespace detail;
template std::locale locale_ref::get<std::locale>() const;
namespace detail {
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
}  // namespace detail
FMT_END_NAMESPACE
