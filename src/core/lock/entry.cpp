#include "core/lock/entry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "base/text.h"

namespace zklock::core {

std::string describe(const Entry& entry) {
  const TicketInfo& info = entry.info;
  std::vector<std::string> details;
  if (entry.ticket.foreign()) details.emplace_back("not a zklock");
  if (info.host && info.host != info.id) details.push_back("on " + *info.host);
  if (info.pid) details.push_back(fmt::format("pid {}", *info.pid));
  if (info.user) details.push_back(*info.user);
  if (info.program) details.push_back(*info.program);
  if (info.note) details.push_back('"' + *info.note + '"');
  const std::string name = info.id.value_or(entry.ticket.node);
  return printable(details.empty() ? name : fmt::format("{} ({})", name, fmt::join(details, ", ")));
}

}  // namespace zklock::core
