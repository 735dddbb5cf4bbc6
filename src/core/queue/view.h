// Reads one lock without joining it. All requests that can be are in flight together, so views of many locks
// cost a few round trips in all. A durable ticket whose time is up is deleted, if that is allowed.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/queue/entry.h"
#include "core/queue/queue.h"
#include "core/schema/layout.h"
#include "core/schema/runs.h"
#include "core/schema/terms.h"
#include "core/session/client.h"

namespace zklock::core {

// A ticket, and what the rest of the view tells of it.
struct Member {
  Entry entry;
  bool holds = false;
  std::optional<std::string> slot;

  // As status gives it.
  std::string_view state() const;
};

struct LockView {
  std::string name;
  std::string path;
  bool exists = false;
  std::vector<Member> members;  // in order of arrival
  std::vector<Entry> aside;     // candidates that do not stand, in the same order
  bool aside_exists = false;
  RunRecord runs;
  std::optional<std::string> record_problem;
  std::optional<TermRecord> term;
  std::vector<PastTerm> terms;
  std::optional<std::int64_t> order;
  bool overtaken = false;          // the records had changed since the tickets were read
  std::optional<Outcome> refused;  // if some of it could not be read

  bool confirmed = false;  // the last thing read was the tickets, behind a write

  std::optional<Entry> expired;         // one that was deleted
  std::optional<Duration> next_expiry;  // from now

  // Whether that ticket is there, and not at rest.
  bool is_in_use(Token token) const;
  // Whether that run is marked as running, and its ticket is in use.
  bool is_going(const std::optional<Run>& run) const;
  // The last run is marked as running, but is not going.
  bool crashed() const;
  // "going", "ended", "failed" or "unclean".
  std::string_view term_state() const;
  // Whether that is over, and keeps some or all candidates from leading.
  bool term_is_in_the_way() const;
  const Member* find(Token token) const;
  // The hold that acquire has left for that owner.
  const Member* find(const std::string& owner) const;
};
using Locks = std::map<std::string, LockView>;  // by name

// Takes those out of a listing that need not be read.
using Narrow = std::function<void(Queue&)>;

struct ViewScope {
  bool waiters = true;
  bool runs = false;
  bool term = false;
  bool past_terms = false;  // with the term
  bool order = false;
  bool slots = false;
  bool aside = false;
  bool watch = false;
  // Such a watch stays until the node appears, so it is for one name, not for many.
  bool watch_if_absent = false;
  // The tickets are read behind a write, which a server that is cut off could not answer.
  bool confirms = false;
  // A waiter that gives way meanwhile is not missed.
  bool follows_moves = false;
  // Each saves a round trip if it is needed, and wastes a request if not. So they too are for one name.
  bool slots_ahead = false;
  bool clock_ahead = false;
  Narrow narrow;
};

// Leaves the first ticket, and any of the owner, if one is given.
Narrow only_of(const std::optional<std::string>& owner);

// Only status needs a scope of its own.
namespace scope {
inline ViewScope queue(Narrow narrow = {}) { return {.narrow = std::move(narrow)}; }
inline ViewScope candidates(Narrow narrow = {}) { return {.aside = true, .narrow = std::move(narrow)}; }
inline ViewScope past() { return {.waiters = false, .runs = true, .term = true, .past_terms = true}; }
// For check: who holds for certain.
inline ViewScope proof(const std::optional<std::string>& owner = {}, bool with_slot = false) {
  return {.waiters = false,
          .confirms = true,
          .slots_ahead = with_slot,
          .clock_ahead = owner.has_value(),
          .narrow = only_of(owner)};
}
// For evict and release: all that it takes to end a ticket.
inline ViewScope to_stop(const std::optional<std::string>& owner, bool waiters, bool deletes) {
  return {.waiters = waiters,
          .follows_moves = true,
          .slots_ahead = deletes,
          .clock_ahead = deletes,
          .narrow = only_of(owner)};
}
}  // namespace scope

Task<LockView> view_lock(Client& zk, const Layout& layout, std::string name, ViewScope scope);

}  // namespace zklock::core
