#include "words.h"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "base/result.h"

namespace zklock::sim {

using namespace core;

std::string in_words(Role role) {
  constexpr std::array names{"the command", "on-elect",  "on-demote",      "on-follow",
                             "the check",   "the fence", "on-demote again"};
  return names.at(static_cast<std::size_t>(role));
}

std::string in_words(const Request& request) {
  const Match write{
      [](const Create& each) { return fmt::format("create {} {}", each.path, each.data); },
      [](const Set& each) { return fmt::format("set {} v{} {}", each.path, each.version, each.data); },
      [](const Delete& each) { return fmt::format("delete {} v{}", each.path, each.version); },
      [](const Check& each) { return fmt::format("check {} v{}", each.path, each.version); }};
  const auto read = [](const char* verb, const auto& each) {
    return fmt::format("{} {}{}", verb, each.path, each.watch ? ", and watch" : "");
  };
  return std::visit(Match{[&](const Multi& multi) {
                            std::string text;
                            for (const auto& step : multi.steps)
                              text += (text.empty() ? "" : "; ") + std::visit(write, step);
                            return text;
                          },
                          [&](const Create& each) { return write(each); },
                          [&](const Get& each) { return read("get", each); },
                          [&](const Exists& each) { return read("exists", each); },
                          [&](const List& each) { return read("list", each); },
                          [](const GetAcl& each) { return "get the ACL of " + each.path; },
                          [](const Sync& /*each*/) { return std::string("sync"); }},
                    request);
}

std::string in_words(const EndTree& end) {
  if (end.signal == 0) return "waits for what the command has left";
  return fmt::format("sends {} to the tree{}", signal_in_words(end.signal),
                     end.spared ? ", but for what " + in_words(*end.spared) + " has left" : "");
}

std::string signal_in_words(int signal) { return sigabbrev_np(signal); }

}  // namespace zklock::sim
