// A ticket together with what reading its node tells.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/machine/protocol.h"
#include "core/schema/records.h"
#include "core/session/session.h"

namespace zklock::core {

struct Entry {
  Entry(const std::string& lock, Ticket of, const Reply& reply);

  Token token() const { return stat.created_by; }

  // A call that had to queue again keeps the age of its first ticket.
  Token seniority() const { return info.first_token.value_or(token()); }

  std::int64_t priority() const { return info.candidate ? info.candidate->priority : ticket.priority; }

  // When it began to hold or, for a waiter, to wait.
  ServerTime since() const { return stat.created + info.waited.value_or(std::chrono::milliseconds(0)); }

  // With the version, so that it fails rather than wipe out another's write, such as an eviction.
  Set rewrite(const TicketInfo& changed) const { return {path, write_ticket(changed, data), stat.version}; }

  // These are false, or none, for an ordinary ticket. A durable one is marked as held before anything starts
  // under it. It is left when its call has ended, and at rest if it has no steps either.
  bool in_state(HoldState state) const { return info.durable && info.durable->state == state; }
  bool marked() const { return info.durable && !in_state(HoldState::waiting); }
  bool left() const { return in_state(HoldState::acquired) || in_state(HoldState::failed); }
  bool at_rest() const { return left() && steps.empty(); }
  std::optional<std::string> owner() const { return info.durable ? info.durable->owner : std::nullopt; }
  // Another program has replaced its data. It then counts as evicted, and as out of touch.
  bool overwritten() const { return !ticket.foreign() && !info.is_record; }
  // Unless it is written again; ServerTime::max() for never.
  std::optional<ServerTime> expires() const;

  // These are false unless it is a candidate's. One that is not yet elected may pass up its turn.
  bool in_phase(Phase phase) const { return info.candidate && info.candidate->phase == phase; }
  bool chosen() const { return info.candidate && info.candidate->chosen; }
  bool ready() const { return in_phase(Phase::ready) && !info.stop && !out_of_touch && !at_rest(); }

  Ticket ticket;
  std::string path;
  Stat stat;
  std::string data;
  TicketInfo info;
  std::vector<Entry> steps;   // if they have been read
  bool out_of_touch = false;  // its companion, or that of a step, was found missing
};

// Whether a ticket shows that id. JSON has lost any bytes of it that are not UTF-8.
bool has_id(const Entry& entry, const std::string& id);

// For a marked ticket: "running", "acquired", "failed" or "out-of-touch".
std::string_view hold_state(const Entry& entry);
// For a step: "running" or "out-of-touch".
std::string_view step_state(const Entry& step);

// For messages, to follow "until".
std::string describe_end(ServerTime time);

// For messages: "web1 (pid 812, alice, backup)".
std::string describe(const Entry& entry);

// The same and, for a marked ticket, until when it holds.
std::string describe_hold(const Entry& entry);

// The commands that end a hold, for a message to suggest.
std::string evict_line(const SessionPlan& session, std::string_view name, std::optional<Token> token,
                       bool force);
std::string ending_line(const SessionPlan& session, std::string_view name, const Entry& entry);
// And the one that drops what is stored about a lock.
std::string forget_line(const SessionPlan& session, std::string_view name);

}  // namespace zklock::core
