// A value, or the reason why there is none; and the helpers for variants.
#pragma once

#include <string>
#include <utility>
#include <variant>

namespace zklock {

// Worded to follow "cannot VERB OBJECT: ".
struct Problem {
  std::string reason;
};

template <typename T>
class Result {
 public:
  Result(T value) : content_(std::move(value)) {}
  Result(Problem problem) : content_(std::move(problem)) {}

  explicit operator bool() const { return content_.index() == 0; }
  const T& operator*() const { return std::get<0>(content_); }
  const T* operator->() const { return &std::get<0>(content_); }
  const Problem& problem() const { return std::get<1>(content_); }

 private:
  std::variant<T, Problem> content_;
};

template <typename... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Match(Cases...) -> Match<Cases...>;

template <typename State, typename Variant>
bool is(const Variant& variant) {
  return std::holds_alternative<State>(variant);
}

}  // namespace zklock
