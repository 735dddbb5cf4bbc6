#include "core/lock/position.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/lock/join.h"

namespace zklock::core {
namespace {

// Status counts in seconds, so a shorter wait is not worth a write.
constexpr Duration noticeable_wait = std::chrono::seconds(1);

}  // namespace

Position::Position(Step& step, Session& session, Client& zk, const LockPlan& plan, std::string name,
                   const std::string& id, const TicketInfo& info, Follows follows)
    : step_(step),
      session_(session),
      plan_(plan),
      name_(std::move(name)),
      path_(plan.layout.lock(name_)),
      follows_(follows),
      slots_(zk, plan),
      sweeper_(step, zk, plan.layout) {
  if (id.empty()) state_ = Looking{};
  if (!id.empty()) joining_.emplace(join(zk, id, info));
}

Task<> Position::join(Client& zk, std::string id, TicketInfo info) {
  state_ = co_await join_queue(zk, plan_, name_, id, info);
  sweeper_.set_clock(own().stat.created);
  co_return Done{};
}

bool Position::queued() const { return is<Entry>(state_); }
bool Position::gone() const { return is<Gone>(state_); }
std::string Position::action() const { return "take lock " + quote(name_); }

void Position::advance() {
  if (!session_.connected() || outcome() || gone()) return;
  judge_rivals();
  if (outcome_ || rivalry_ == Rivalry::unread) return;
  // The first listing goes right behind the creation of the ticket, and counts only if that has succeeded.
  if (listing_ == Listing::stale && !settled_ && step_.wait_until(list_after_)) list();
  if (queued()) watch(own().ticket);
  if (queued()) amend();
  if (slots_.take_news()) reviewed_ = false;
  std::erase_if(unread_, [this](const std::string& node) { return read_again_if_out_of_touch(node); });
  if (listing_ == Listing::current && !settled_ && !std::exchange(reviewed_, true)) review();
  if (!settled_ && standing()) object(dissent_);
}

void Position::settle() {
  settled_ = true;
  slots_.follow({});
  sweeper_.follow({});
}

void Position::reconnected() {
  watched_.clear();
  unread_.clear();
  amended_.reset();
  listing_ = Listing::stale;
  listed_at_.reset();
  list_after_ = {};
}

void Position::look() {
  follows_ = std::max(follows_, Follows::head);
  looked_ = true;
  list_after_ = {};
  reviewed_ = false;
  if (listing_ == Listing::current) listing_ = Listing::stale;
}

bool Position::accept(const Reply& reply) {
  if (is_refusal(reply)) outcome_ = refusal(action(), path_, reply);
  return reply.code == Code::ok;
}

void Position::list() {
  const bool watch = follows_ == Follows::queue || plan_.supersede || is<Looking>(state_);
  listing_ = Listing::pending;
  session_.send(List{path_, watch}, [this](const Reply& reply) { on_listed(reply); });
}

void Position::on_listed(const Reply& reply) {
  if (!queued() && !is<Looking>(state_)) {
    listing_ = Listing::stale;
    return;
  }
  if (!accept(reply) && outcome_) return;
  // A watch fires before the reply that shows its change, so this is current even if one fired meanwhile.
  listing_ = Listing::current;
  listed_at_ = step_.now();
  reviewed_ = false;
  queue_ = make_queue(reply.children);
  std::erase_if(read_, [&](const auto& known) { return !watched_.contains(known.first); });
  if (is<Looking>(state_) && reply.code == Code::no_node) {
    session_.send(Exists{path_, true}, [this](const Reply& node) {
      if (node.code == Code::ok) changed({path_});
    });
  }
  if (!queued()) return;
  const auto ours = std::ranges::count(queue_, own().ticket.id, &Ticket::id);
  // A second ticket with our id is from a create that arrived very late. Starting over removes both.
  if (ours != 1) {
    state_ = Gone{};
    return;
  }
  last_standing_ = core::standing(queue_, own().ticket);
  dissent_ = disagreement(queue_.front(), own().ticket.kind);
  object(objection(queue_, own().ticket, plan_.enclosing_ids));
  object(other_recipe(reply.children));
}

void Position::object(const std::string& reason) {
  if (!reason.empty()) outcome_ = {Ending::misuse, fmt::format("cannot {}: {}", action(), reason)};
}

// Those that must be read before the lock is called busy, as any may be a durable one whose time is up.
std::vector<const Ticket*> Position::tickets_in_the_way() const {
  const Ticket& ticket = own().ticket;
  if (!dissent_.empty()) return {&queue_.front()};
  const Ticket* twin = find_twin(queue_, ticket);
  auto tickets = twin != nullptr ? std::vector{twin} : blockers_to_watch(queue_, ticket);
  if (last_standing_ == Standing::holds) return tickets;
  // Another library deletes no expired hold, so those that it waits for are ours to look after.
  if (const Ticket* beyond =
          !tickets.empty() && tickets.back()->foreign() ? own_kind_ahead(queue_, *tickets.back()) : nullptr)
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
  const auto hold = twin != nullptr ? read_.find(twin->node) : read_.end();
  return hold != read_.end() && hold->second.in_state(HoldState::acquired);
}

void Position::review() {
  slots_.annotate(queue_);
  if (follows_ >= Follows::head && !queue_.empty()) watch(first());
  if (!queued()) return;
  const Ticket& ticket = own().ticket;
  last_standing_ = core::standing(queue_, ticket);
  slots_.follow(slots_to_watch(queue_, ticket));
  std::map<std::string, Entry> durable;
  undecided_ = false;
  for (const Ticket* other : tickets_in_the_way()) {
    watch(*other);
    if (last_standing_ == Standing::holds) continue;
    const auto known = read_.find(other->node);
    undecided_ |= known == read_.end() || only_renews(*other);
    if (known != read_.end() && known->second.info.durable) durable.insert(*known);
  }
  sweeper_.follow(durable);
  judge_rivals();
}

void Position::watch(const Ticket& ticket) {
  if (!watched_.insert(ticket.node).second) return;
  session_.send(Get{path_ + '/' + ticket.node, true}, [this, ticket](const Reply& reply) {
    reviewed_ = false;
    if (reply.code == Code::no_node) drop(ticket.node);
    if (!accept(reply)) return;
    if (queued() && ticket.node == own().ticket.node) {
      state_ = Entry(path_, ticket, reply);
    } else {
      read_.insert_or_assign(ticket.node, Entry(path_, ticket, reply));
    }
  });
}

void Position::changed(const Changed& change) {
  // A holder stays a holder, whoever comes.
  if (change.path == path_ && listing_ == Listing::current && last_standing_ != Standing::holds)
    listing_ = Listing::stale;
  if (parent_of(change.path) != path_) return;
  list_after_ = {};
  const std::string node(last_component(change.path));
  if (!change.deleted && ignore_renewals(node)) return;
  watched_.erase(node);
  reviewed_ = false;
  if (change.deleted) drop(node);
}

// While its keeper is in touch, only the end of a running ticket matters. A watch on its children tells of
// that, and not of its renewals, each of which would wake every waiter at the front.
bool Position::ignore_renewals(const std::string& node) {
  const Entry* entry = sweeper_.find(node);
  if (entry == nullptr || !entry->in_state(HoldState::running) || entry->out_of_touch ||
      !session_.connected())
    return false;
  // Its followers are waiting to hear that it is elected.
  if (entry->in_phase(Phase::standing)) return false;
  unread_.insert(node);
  session_.send(List{entry->path, true}, [this, node](const Reply& reply) {
    if (reply.code == Code::no_node) changed({path_ + '/' + node, true});
  });
  return true;
}

bool Position::read_again_if_out_of_touch(const std::string& node) {
  if (const Entry* entry = sweeper_.find(node); entry != nullptr && !entry->out_of_touch) return false;
  watched_.erase(node);
  read_.erase(node);
  reviewed_ = false;
  return true;
}

void Position::drop(const std::string& node) {
  watched_.erase(node);
  read_.erase(node);
  if (queued() && node == own().ticket.node) state_ = Gone{};
  const bool was_head = !queue_.empty() && queue_.front().node == node;
  if (std::erase_if(queue_, [&](const Ticket& other) { return other.node == node; }) == 0) return;
  if (queued()) last_standing_ = core::standing(queue_, own().ticket);
  list_after_ = {};
  if (listing_ != Listing::current) return;
  // Others that we know of may be gone too. One listing tells, where asking after each could take many.
  if (last_standing_ == Standing::waits || !dissent_.empty()) listing_ = Listing::stale;
  // Far back, it looks for the next head no more often than it sends a heartbeat.
  if (was_head && queued() && !attentive() && follows_ == Follows::head && !plan_.supersede &&
      number_in_line() > front_places)
    list_after_ = *listed_at_ + session_.span().timeout / 8;
}

void Position::record_wait(Duration waited) {
  waited_ = waited_.value_or(waited);
  if (session_.connected()) amend();
}

TicketInfo Position::info_as_holder() const {
  TicketInfo info = own().info;
  if (waited_ >= noticeable_wait) info.waited = std::chrono::floor<std::chrono::milliseconds>(*waited_);
  if (info.candidate) info.candidate->phase = phase_;
  return info;
}

void Position::amend() {
  const TicketInfo& stored = own().info;
  // A durable ticket gets the time waited with its mark.
  const bool new_wait = waited_ >= noticeable_wait && !stored.waited && !plan_.persist;
  const bool new_phase = stored.candidate && stored.candidate->phase != phase_;
  if (!(new_wait || new_phase) || !stored.writable || !plan_.amends_ticket) return;
  if (std::exchange(amended_, own().stat.version) == own().stat.version) return;
  session_.send(Multi{{own().rewrite(info_as_holder())}});
}

void Position::wrote(const Set& write) {
  if (!queued()) return;
  Stat stat = own().stat;
  stat.version = write.version + 1;
  state_ = Entry(path_, own().ticket, {.text = write.data, .stat = stat});
}

std::optional<Standing> Position::standing() const {
  if (!queued() || listing_ != Listing::current || undecided_ || outcome_) return std::nullopt;
  if (rivalry_ != Rivalry::none || !slots_.current() || !sweeper_.settled()) return std::nullopt;
  return last_standing_;
}

std::optional<Outcome> Position::outcome() const {
  if (joining_ && joining_->outcome()) return joining_->outcome();
  return outcome_ ? outcome_ : sweeper_.outcome();
}

const Ticket& Position::first() const {
  if (!queued() || !own().ticket.pinned) return queue_.front();
  const auto rival = std::ranges::find(queue_, own().ticket.slot, &Ticket::slot);
  return rival == queue_.end() || rival->node == own().ticket.node ? queue_.front() : *rival;
}

const Entry* Position::read(const Ticket& ticket) const {
  if (const Entry* durable = sweeper_.find(ticket.node)) return durable;
  const auto known = read_.find(ticket.node);
  return known == read_.end() ? nullptr : &known->second;
}

const Entry* Position::head() const {
  return listing_ == Listing::current && !queue_.empty() ? read(first()) : nullptr;
}

const Entry* Position::twin() const {
  const Ticket* twin = queued() ? find_twin(queue_, own().ticket) : nullptr;
  return twin != nullptr ? read(*twin) : nullptr;
}

bool Position::twin_is_in_turn() const {
  const Entry* entry = twin();
  return entry != nullptr && !entry->marked() && core::standing(queue_, entry->ticket) == Standing::holds;
}

std::size_t Position::number_in_line() const {
  const auto holds = holders(queue_);
  const auto index = std::ranges::find(queue_, own().ticket.node, &Ticket::node) - queue_.begin();
  return static_cast<std::size_t>(std::count(holds.begin(), holds.begin() + index, false)) + 1;
}

}  // namespace zklock::core
