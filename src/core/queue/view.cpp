#include "core/queue/view.h"

#include <algorithm>

#include "base/text.h"
#include "core/queue/expiry.h"
#include "core/queue/rank.h"

namespace zklock::core {
namespace {

bool found(LockView& view, const std::string& path, const Reply& reply) {
  if (reply.code != Code::ok && reply.code != Code::no_node)
    view.refused = refusal("read lock " + quote(view.name), path, reply);
  return reply.code == Code::ok;
}

// Returns the id of the record's last write.
Task<std::int64_t> read_run_record(Client& zk, std::string path, ViewScope scope, LockView& view) {
  if (scope.watch_if_absent) zk.watch(path);
  const Reply reply = co_await zk.get(path, scope.watch);
  view.runs = {};
  if (!found(view, path, reply)) co_return 0;
  if (const auto record = read_runs(reply.text, reply.stat.modified)) {
    view.runs = *record;
  } else {
    view.record_problem = "the run record " + quote(path) + ' ' + record.problem().reason;
  }
  co_return reply.stat.modified_by;
}

// Likewise. One that may not be read, or cannot be, is left out.
Task<std::int64_t> read_term_record(Client& zk, std::string path, ViewScope scope, LockView& view) {
  if (scope.watch_if_absent) zk.watch(path);
  const Reply reply = co_await zk.get(path, scope.watch);
  const auto term = read_term(reply.text);
  view.term = term ? std::optional(*term) : std::nullopt;
  if (scope.past_terms) view.terms = read_terms(reply.text, reply.stat.modified);
  co_return reply.stat.modified_by;
}

// Likewise, but nothing depends on when it was written.
Task<std::int64_t> read_order_record(Client& zk, std::string path, ViewScope scope, LockView& view) {
  if (scope.watch_if_absent) zk.watch(path);
  const Reply reply = co_await zk.get(path, scope.watch);
  const auto order = read_order(reply.text);
  view.order = order ? std::optional(*order) : std::nullopt;
  co_return 0;
}

Task<std::int64_t> read_records(Client& zk, const Layout& layout, ViewScope scope, LockView& view) {
  std::vector<Task<std::int64_t>> reads;
  if (scope.runs) reads.push_back(read_run_record(zk, layout.run_record(view.name), scope, view));
  if (scope.term) reads.push_back(read_term_record(zk, layout.term(view.name), scope, view));
  if (scope.order) reads.push_back(read_order_record(zk, layout.order(view.name), scope, view));
  std::int64_t last_write = 0;
  for (const auto& read : reads) {
    const std::int64_t written = co_await read;
    last_write = std::max(last_write, written);
  }
  co_return last_write;
}

// Returns the name of each ticket's slot.
Task<std::map<std::string, std::string>> read_slots(Client& zk, std::string directory, ViewScope scope,
                                                    LockView& view) {
  if (scope.watch) zk.watch(directory);
  const Reply listing = co_await zk.list(directory, scope.watch);
  const auto replies = co_await zk.get_all(directory, listing.children);
  found(view, directory, listing);
  std::map<std::string, std::string> slots;
  for (const auto& [node, reply] : replies) {
    if (found(view, directory + '/' += node, reply)) slots[read_slot(reply.text)] = decode_name(node);
  }
  co_return slots;
}

// What may not be read is left out: it says nothing of who holds.
Task<> read_aside(Client& zk, std::string directory, ViewScope scope, LockView& view) {
  if (scope.watch_if_absent) zk.watch(directory);
  const Reply listing = co_await zk.list(directory, scope.watch);
  const auto replies = co_await zk.get_all(directory, listing.children);
  view.aside_exists = listing.code == Code::ok;
  for (const auto& [node, reply] : replies) {
    if (reply.code == Code::ok) view.aside.emplace_back(directory, Ticket{node}, reply);
  }
  std::ranges::sort(view.aside, {}, &Entry::token);
  co_return Done{};
}

// Takes the answer for each listed ticket. False if one of them has gone.
Task<bool> add_members(LockView& view, const Queue& listed, const std::vector<Client::Answer>& answers,
                       const std::map<std::string, std::string>& slots, bool pins) {
  Queue present;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const Reply reply = co_await answers[i];
    view.confirmed &= !reply.repeated;
    if (!found(view, view.path + '/' + listed[i].node, reply)) continue;
    present.push_back(listed[i]);
    view.members.push_back({Entry(view.path, listed[i], reply)});
    if (const auto slot = slots.find(listed[i].node); slot != slots.end())
      view.members.back().slot = slot->second;
  }
  const auto holds = holders(present);
  for (std::size_t i = 0; i < present.size(); ++i)
    view.members[i].holds = pins ? view.members[i].slot.has_value() : holds[i];
  co_return present.size() == listed.size();
}

// Of tickets that have gone since the listing. One that was not read may hold now. Or a waiter has given way:
// to a rank that was listed or, which is worth another look only for an owner's few, to a later arrival.
bool can_do_without_leavers(const ViewScope& scope, bool ranked, const Queue& listed, const LockView& view) {
  if (!scope.waiters || !scope.follows_moves) return scope.waiters;
  const auto is_behind_head = [&](const Member& each) {
    return each.entry.ticket.node != listed.front().node;
  };
  return !ranked &&
         (!scope.narrow || std::ranges::count_if(view.members, is_behind_head) == std::ssize(listed) - 1);
}

// False if the lock must be read again.
Task<bool> read_members(Client& zk, const Layout& layout, ViewScope scope, LockView& view,
                        std::optional<ServerTime>& clock) {
  std::optional<Task<std::map<std::string, std::string>>> reading_slots;
  const auto ask_for_slots = [&] {
    if (!reading_slots) reading_slots.emplace(read_slots(zk, layout.slots(view.name), scope, view));
  };
  if (scope.slots_ahead) ask_for_slots();
  if (scope.watch_if_absent) zk.watch(view.path);
  const Reply listing = co_await zk.list(view.path, scope.watch);
  view.exists = found(view, view.path, listing);
  Queue listed = make_queue(listing.children);
  const bool counted = !listed.empty() && listed.front().kind.mode == Mode::counted;
  const bool pins = counted && std::ranges::any_of(listed, &Ticket::pinned);
  const bool ranked = has_ranks(listed);
  if (!scope.waiters && !pins)
    listed.resize(static_cast<std::size_t>(std::ranges::count(holders(listed), true)));

  if (scope.narrow) scope.narrow(listed);

  if (pins || (scope.slots && counted)) ask_for_slots();
  std::map<std::string, std::string> slots;
  // Here the slots tell who holds. They come first, so that a holder which leaves is not taken for a waiter.
  if (pins && !scope.slots_ahead) {
    slots = co_await *reading_slots;
    reading_slots.reset();
  }
  std::optional<Task<std::optional<ServerTime>>> reading_clock;
  if (scope.clock_ahead && !listed.empty()) reading_clock.emplace(try_clock(zk, layout));
  std::optional<Client::Answer> barrier;
  if (scope.confirms && !listed.empty()) barrier = zk.confirm(view.path);
  std::vector<Client::Answer> answers;
  for (const Ticket& ticket : listed) answers.push_back(zk.get(view.path + '/' + ticket.node, scope.watch));
  if (reading_slots) slots = co_await *reading_slots;
  if (reading_clock) clock = co_await *reading_clock;
  if (barrier) {
    const Reply written = co_await *barrier;
    view.confirmed = written.code == Code::ok && (scope.slots_ahead || !reading_slots);
  }
  const bool all_present = co_await add_members(view, listed, answers, slots, pins);
  co_return all_present || view.refused.has_value() || can_do_without_leavers(scope, ranked, listed, view);
}

// Sets `changed` if the lock must be read again.
Task<> sweep(Client& zk, const Layout& layout, LockView& view, std::optional<ServerTime> clock,
             bool& changed) {
  std::vector<std::pair<const Entry*, Task<bool>>> removals;
  std::vector<const Entry*> entries;
  for (const Member& member : view.members) entries.push_back(&member.entry);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = *entries[i];
    const ServerTime due = removable_from(entry);
    if (!clock && due != ServerTime::min() && due != ServerTime::max()) {
      view.confirmed = false;
      clock = co_await read_clock(zk, layout);
    }
    if (due == ServerTime::min() || (clock && due <= *clock)) {
      removals.emplace_back(&entry, remove_ticket(zk, entry, std::nullopt));
      continue;
    }
    // A hold that stays may have a step whose time is up.
    for (const Entry& step : entry.steps) entries.push_back(&step);
    if (due == ServerTime::max()) continue;
    view.next_expiry =
        std::min<Duration>(view.next_expiry.value_or(forever),
                           std::min(due - *clock, std::chrono::floor<std::chrono::milliseconds>(forever)));
  }
  for (auto& removal : removals) {
    const bool removed = co_await removal.second;
    if (removed && parent_of(removal.first->path) == view.path) view.expired = *removal.first;
    changed = true;
  }
  co_return Done{};
}

// False if the lock must be read again.
Task<bool> examine_durable(Client& zk, const Layout& layout, ViewScope scope, LockView& view,
                           std::optional<ServerTime> clock) {
  std::vector<Task<>> searches;
  for (Member& member : view.members) {
    if (!member.entry.info.durable) continue;
    view.confirmed &= member.entry.left() && member.entry.stat.children == 0;
    searches.push_back(look_for_keepers(zk, member.entry, member.entry.stat.children > 0, scope.watch));
  }
  if (searches.empty()) co_return true;
  for (const Task<>& search : searches) co_await search;
  // To one who may only read, the tickets are shown as they are.
  bool changed = false;
  const Task<> sweeping = sweep(zk, layout, view, clock, changed);
  co_await zk.until([&] { return sweeping.done(); });
  co_return !changed;
}

}  // namespace

std::string_view Member::state() const {
  if (!holds) return "waiting";
  if (entry.marked()) return hold_state(entry);
  return entry.info.detached ? "acquired" : "running";
}

const Member* LockView::find(Token token) const {
  const auto member =
      std::ranges::find(members, token, [](const Member& each) { return each.entry.token(); });
  return member == members.end() ? nullptr : &*member;
}

const Member* LockView::find(const std::string& owner) const {
  const auto member = std::ranges::find_if(members, [&](const Member& each) {
    return each.entry.in_state(HoldState::acquired) && each.entry.owner() == owner;
  });
  return member == members.end() ? nullptr : &*member;
}

bool LockView::is_in_use(Token token) const {
  const Member* member = find(token);
  return member != nullptr && !member->entry.at_rest();
}

bool LockView::is_going(const std::optional<Run>& run) const {
  return run && run->result == RunResult::running && is_in_use(run->token);
}

bool LockView::crashed() const {
  return runs.last_run && runs.last_run->result == RunResult::running && !is_going(runs.last_run) &&
         !overtaken;
}

std::string_view LockView::term_state() const {
  if (term->ended || term->failed) return term->ended ? "ended" : "failed";
  return is_in_use(term->token) || overtaken ? "going" : "unclean";
}

bool LockView::term_is_in_the_way() const {
  return term && (term->failed || (term->wants_fence && term_state() == "unclean"));
}

Narrow only_of(const std::optional<std::string>& owner) {
  if (!owner) return {};
  return [digest = digest_of(*owner)](Queue& listed) {
    const auto others = [&](const Ticket& each) { return each.owner != digest; };
    if (!listed.empty()) listed.erase(std::remove_if(listed.begin() + 1, listed.end(), others), listed.end());
  };
}

// On a busy lock something always changes during a slow look, so nothing here waits for a quiet moment.
Task<LockView> view_lock(Client& zk, const Layout& layout, std::string name, ViewScope scope) {
  const bool wants_waiters = scope.waiters;
  for (std::optional<Entry> expired;;) {
    LockView view{.name = name, .path = layout.lock(name), .expired = expired};
    const Task<std::int64_t> records = read_records(zk, layout, scope, view);
    std::optional<Task<>> aside;
    if (scope.aside) aside.emplace(read_aside(zk, layout.aside(name), scope, view));
    std::optional<ServerTime> clock;
    const bool complete = co_await read_members(zk, layout, scope, view, clock);
    scope.waiters |= !complete;
    if (!complete) continue;
    if (!wants_waiters) std::erase_if(view.members, [](const Member& each) { return !each.holds; });
    const bool current = co_await examine_durable(zk, layout, scope, view, clock);
    expired = view.expired;
    if (!current) continue;
    if (aside) co_await *aside;
    const std::int64_t written = co_await records;
    if (!view.crashed() && !(view.term && view.term_state() == "unclean")) co_return view;
    // Or it has just ended in good order, between the reads of the record and of the tickets.
    const std::int64_t written_now = co_await read_records(zk, layout, scope, view);
    view.overtaken = written_now != written;
    co_return view;
  }
}

}  // namespace zklock::core
