// Which locks a call asks for, and on what terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/lock/schedule.h"
#include "core/schema/layout.h"
#include "core/schema/records.h"

namespace zklock::core {

struct LockPlan {
  Layout layout;
  std::vector<std::string> names;  // as given, without repeats
  Kind kind;
  std::vector<std::string> slots;
  std::optional<std::string> pin;   // the one of them that it will take
  std::optional<Duration> persist;  // if set, its tickets are durable
  std::optional<std::string> owner;
  Style style = Style::curator;
  bool amends_ticket = true;  // false where a write to it would be denied, or blind a LeaderLatch behind it
  bool supersede = false;
  Schedule schedule;
  TicketInfo info;
  std::vector<std::string> enclosing_ids;  // of the tickets of the zklocks that this one runs under

  // Of runs, an order or terms.
  bool keeps_records() const { return schedule.keeps_record() || info.order || info.machine; }
};

}  // namespace zklock::core
