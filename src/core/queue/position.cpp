#include "core/queue/position.h"

#include <algorithm>

#include "base/invariant.h"
#include "core/queue/expiry.h"

namespace zklock::core {

Position::Position(const Part& call, std::string name, const Join& join)
    : Part(call), name_(std::move(name)) {
  if (plan_.live_line) follows_ = Follows::queue;
  if (!join) state_ = Looking{};
  if (join) joining_.emplace(enter(join(name_)));
}

Task<> Position::enter(Task<Entry> joining) {
  const Entry entry = co_await joining;
  take_place(entry);
  co_return Done{};
}

// What it has heard of the old ticket meanwhile may be out of date, so that is read again if it has stayed.
Task<> Position::give_way() {
  const std::string node = own().ticket.node;
  const auto moved = co_await overtaking_.give_way(taking(), own());
  watches_.forget(node);
  if (moved) take_place(*moved);
  listing_ = {};
  co_return Done{};
}

void Position::take_place(const Entry& entry) {
  state_ = entry;
  queued_at_ = step_.now();
  // That of a step is not the lock's.
  path_ = parent_of(entry.path);
  sweeper_.set_clock(entry.stat.created);
}

void Position::advance() {
  if (!session_.takes_requests() || outcome() || gone() || moving() || (plan_.is_step() && !queued())) return;
  if (watches_.take_news()) reviewed_ = false;
  judge_rivals();
  if (rivals_.outcome() || rivalry_ == Rivalry::unread) return;
  const bool follows = follows_ != Follows::nobody;
  // The first listing goes right behind the creation of the ticket, and counts only if that has succeeded.
  if (listing_.state == Listing::stale && follows && step_.wait_until(listing_.not_before)) list();
  if (queued()) watches_.watch(own().ticket);
  if (slots_.take_news()) reviewed_ = false;
  while (current() && follows && !moving() && !std::exchange(reviewed_, true)) {
    review();
    if (watches_.take_news()) reviewed_ = false;
  }
  invariant(!follows || !holds() || overtaking_.stays(), "a ticket whose turn has come may still give way");
  if (follows && turn()) object(dissent_);
}

void Position::stop_following() {
  follows_ = Follows::nobody;
  slots_.follow({});
  sweeper_.follow({});
}

void Position::reconnected() {
  watches_.reconnected();
  listing_ = {};
}

void Position::look() {
  follows_ = std::max(follows_, Follows::head);
  looked_ = true;
  listing_.not_before = {};
  reviewed_ = false;
  if (current()) listing_.state = Listing::stale;
}

void Position::list() {
  const bool watch = follows_ == Follows::queue || plan_.supersede || is<Looking>(state_);
  listing_.state = Listing::pending;
  session_.send(List{path_, watch}, [this](const Reply& reply) { on_listed(reply); });
}

void Position::on_listed(const Reply& reply) {
  if ((!queued() && !is<Looking>(state_)) || moving()) {
    listing_.state = Listing::stale;
    return;
  }
  if (is_refusal(reply)) outcome_ = refusal(taking(), path_, reply);
  if (reply.code != Code::ok && outcome_) return;
  // A watch fires before the reply that shows its change, so this is current even if one fired meanwhile.
  listing_.state = Listing::current;
  listing_.last = step_.now();
  reviewed_ = false;
  queue_ = make_queue(reply.children);
  watches_.forget_unwatched();
  if (is<Looking>(state_) && reply.code == Code::no_node) {
    session_.send(Exists{path_, true}, [this](const Reply& node) {
      if (node.code == Code::ok) changed({path_});
    });
  }
  if (!queued()) return;
  // A second ticket with our id is from a create that arrived very late. Starting over removes both.
  if (std::ranges::count(queue_, own().ticket.id, &Ticket::id) != 1) {
    state_ = Gone{};
    return;
  }
  last_turn_ = turn_of(queue_, own().ticket);
  dissent_ = disagreement(queue_.front(), own().ticket.kind);
  object(objection(queue_, own().ticket, plan_.enclosing_ids));
  object(other_recipe(reply.children));
}

void Position::on_read(const Ticket& ticket, const Reply& reply) {
  if (reply.code == Code::no_node) drop(ticket.node);
  if (is_refusal(reply)) outcome_ = refusal(taking(), path_, reply);
  if (reply.code != Code::ok || !queued() || ticket.node != own().ticket.node) return;
  // It was written to before the watch was set.
  if (reply.stat.version != own().stat.version && !overtaking_.alert()) heed_nudge();
  state_ = Entry(path_, ticket, reply);
}

void Position::heed_nudge() {
  overtaking_.nudged();
  if (overtaking_.alert() && current()) listing_ = {.last = listing_.last};
}

void Position::object(const std::string& reason) {
  if (!reason.empty()) outcome_ = cannot(Ending::misuse, taking(), "{}", reason);
}

// Those that must be read before the lock is called busy, as any may be a durable one whose time is up.
std::vector<const Ticket*> Position::tickets_in_the_way() const {
  const Ticket& ticket = own().ticket;
  if (!dissent_.empty()) return {&queue_.front()};
  const Ticket* twin = find_twin(queue_, ticket);
  auto tickets = twin != nullptr ? std::vector{twin} : blockers_to_watch(queue_, ticket);
  if (last_turn_ == Turn::now) return tickets;
  // Another library deletes no expired hold, so those that it waits for are ours to look after.
  if (const Ticket* beyond =
          !tickets.empty() && tickets.back()->foreign() ? zklock_ahead(queue_, *tickets.back()) : nullptr)
    tickets.push_back(beyond);
  if (follows_ >= Follows::head) tickets.push_back(&first());
  for (std::size_t i = 0, count = tickets.size(); i < count; ++i) {
    if (const Ticket* hold = find_twin(queue_, *tickets[i])) tickets.push_back(hold);
  }
  return tickets;
}

// Such a ticket is about to leave, and meanwhile makes a pool look fuller than it is.
bool Position::only_renews(const Ticket& ticket) const {
  const Ticket* twin = ticket.kind.mode == Mode::counted ? find_twin(queue_, ticket) : nullptr;
  const Entry* hold = twin != nullptr ? watches_.find(*twin) : nullptr;
  return hold != nullptr && hold->in_state(HoldState::acquired);
}

void Position::review() {
  slots_.annotate(queue_);
  if (follows_ >= Follows::head && !queue_.empty()) watches_.watch(first());
  if (!queued()) return;
  last_turn_ = turn_of(queue_, own().ticket);
  slots_.follow(slots_to_watch(queue_, own().ticket));
  const bool leaves = own().info.stop || !dissent_.empty();
  const bool in_turn = last_turn_ == Turn::now && slots_.current();
  if (!leaves && overtaking_.must_give_way(queue_, own(), in_turn)) {
    last_turn_ = Turn::later;
    joining_.emplace(give_way());
    return;
  }
  if (in_turn) overtaking_.stay();
  std::map<std::string, Entry> durable;
  undecided_ = false;
  for (const Ticket* other : tickets_in_the_way()) {
    watches_.watch(*other);
    if (last_turn_ == Turn::now) continue;
    const Entry* known = watches_.find(*other);
    undecided_ |= known == nullptr || only_renews(*other);
    if (known != nullptr && known->info.durable && !renews(known)) durable.emplace(other->node, *known);
  }
  sweeper_.follow(durable);
  judge_rivals();
}

void Position::judge_rivals() {
  const bool competes =
      plan_.supersede && follows_ != Follows::nobody && queued() && listing_.last && dissent_.empty();
  rivalry_ = competes ? rivals_.judge(queue_, own(), last_turn_ == Turn::now) : Rivalry::none;
}

void Position::changed(const Changed& change) {
  // A holder stays a holder, whoever comes.
  if (change.path == path_ && current() && last_turn_ != Turn::now) listing_.state = Listing::stale;
  if (parent_of(change.path) != path_) return;
  listing_.not_before = {};
  const std::string node(last_component(change.path));
  if (change.deleted) return drop(node);
  if (queued() && node == own().ticket.node) heed_nudge();
  watches_.changed(node);
}

void Position::drop(const std::string& node) {
  watches_.forget(node);
  if (moving()) return;
  if (queued() && node == own().ticket.node) state_ = Gone{};
  const bool was_head = !queue_.empty() && queue_.front().node == node;
  if (std::erase_if(queue_, [&](const Ticket& other) { return other.node == node; }) == 0) return;
  if (queued()) last_turn_ = turn_of(queue_, own().ticket);
  listing_.not_before = {};
  if (!current()) return;
  // Others that we know of may be gone too. One listing tells, where asking after each could take many.
  if (last_turn_ == Turn::later || !dissent_.empty() || overtaking_.alert()) listing_.state = Listing::stale;
  // Far back, it looks for the next head no more often than it sends a heartbeat.
  if (was_head && queued() && !attentive() && follows_ == Follows::head && !plan_.supersede &&
      number_in_line(queue_, own().ticket) > front_places)
    listing_.not_before = *listing_.last + session_.span().timeout / 8;
}

void Position::wrote(const Set& write) {
  if (!queued()) return;
  Stat stat = own().stat;
  stat.version = write.version + 1;
  state_ = Entry(path_, own().ticket, {.text = write.data, .stat = stat});
}

std::optional<Turn> Position::turn() const {
  if (!queued() || moving() || !current() || undecided_ || outcome_) return std::nullopt;
  if (rivalry_ != Rivalry::none || !slots_.current() || !sweeper_.all_stay()) return std::nullopt;
  return last_turn_;
}

std::optional<Outcome> Position::outcome() const {
  if (joining_ && joining_->outcome()) return joining_->outcome();
  if (outcome_) return outcome_;
  return rivals_.outcome() ? rivals_.outcome() : sweeper_.outcome();
}

const Ticket& Position::first() const {
  if (!queued() || !own().ticket.pinned) return queue_.front();
  const auto rival = std::ranges::find(queue_, own().ticket.slot, &Ticket::slot);
  return rival == queue_.end() || rival->node == own().ticket.node ? queue_.front() : *rival;
}

// Of a durable ticket, the sweeper knows more.
const Entry* Position::read(const Ticket* ticket) const {
  if (ticket == nullptr || (queued() && ticket->node == own().ticket.node)) return nullptr;
  const Entry* durable = sweeper_.find(ticket->node);
  return durable != nullptr ? durable : watches_.find(*ticket);
}

bool Position::renews(const Entry* hold) const {
  const Ticket* twin = hold != nullptr ? find_twin(queue_, own().ticket) : nullptr;
  return twin != nullptr && twin->node == hold->ticket.node && hold->in_state(HoldState::acquired) &&
         !hold->info.stop && removable_from(*hold) > own().stat.created;
}

bool Position::twin_is_in_turn() const {
  const Entry* entry = twin();
  return entry != nullptr && !entry->marked() && turn_of(queue_, entry->ticket) == Turn::now;
}

}  // namespace zklock::core
