#include "core/lock/position.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/lock/join.h"

namespace zklock::core {
namespace {

// A call that had to queue again keeps the age of its first ticket.
Token rank(const Entry& entry) { return entry.info.first_token.value_or(entry.token()); }

}  // namespace

Position::Position(Session& session, Client& zk, const LockPlan& plan, std::string name,
                   const std::string& id, const TicketInfo& info, Follows follows)
    : session_(session),

      plan_(plan),
      name_(std::move(name)),
      path_(plan.layout.lock(name_)),
      follows_(follows) {
  if (id.empty()) state_ = Looking{};
  if (!id.empty()) joining_.emplace(join(zk, id, write_ticket(info)));
}

Task<> Position::join(Client& zk, std::string id, std::string data) {
  state_ = co_await join_queue(zk, plan_, name_, id, data);
  co_return Done{};
}

bool Position::queued() const { return is<Entry>(state_); }
bool Position::gone() const { return is<Gone>(state_); }
std::string Position::action() const { return "take lock " + quote(name_); }

void Position::advance() {
  if (!session_.connected() || outcome() || gone()) return;
  // The first listing goes right behind the creation of the ticket, and counts only if that has succeeded.
  if (listing_ == Listing::stale && !settled_) list();
  if (queued()) watch(own().ticket);
  if (queued()) write_wait();
  if (listing_ == Listing::current && !settled_ && !std::exchange(reviewed_, true)) watch_tickets();
}

void Position::reconnected() {
  watched_.clear();
  wait_written_.reset();
  listing_ = Listing::stale;
}

void Position::look() {
  follows_ = std::max(follows_, Follows::head);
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
  if (const auto reason = objection(queue_, own().ticket, plan_.enclosing_ids); !reason.empty()) {
    outcome_ = {Ending::misuse, fmt::format("cannot {}: {}", action(), reason)};
  }
}

void Position::watch_tickets() {
  if (follows_ >= Follows::head && !queue_.empty()) watch(queue_.front());
  if (!queued()) return;
  for (const Ticket* blocker : blockers_to_watch(queue_, own().ticket)) watch(*blocker);
  if (plan_.supersede) judge_rivals();
}

void Position::judge_rivals() {
  undecided_ = false;
  for (const Ticket& rival : queue_) {
    if (!rival.supersedes || rival.kind != plan_.kind || rival.node == own().ticket.node) continue;
    watch(rival);
    const auto known = read_.find(rival.node);
    if (known == read_.end()) {
      undecided_ = true;
    } else if (rank(known->second) > rank(own())) {
      outcome_ = {Ending::superseded,
                  fmt::format("cannot {}: superseded by {}", action(), describe(known->second))};
    }
  }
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
  if (change.path == path_ && listing_ == Listing::current) listing_ = Listing::stale;
  if (parent_of(change.path) != path_) return;
  const std::string node(last_component(change.path));
  watched_.erase(node);
  reviewed_ = false;
  if (change.deleted) drop(node);
}

void Position::drop(const std::string& node) {
  watched_.erase(node);
  read_.erase(node);
  if (queued() && node == own().ticket.node) state_ = Gone{};
  const bool was_known = std::erase_if(queue_, [&](const Ticket& other) { return other.node == node; }) != 0;
  if (!was_known || listing_ != Listing::current) return;
  if (queued()) last_standing_ = core::standing(queue_, own().ticket);
  // Others that we know of may be gone too. One listing tells, where asking after each could take many.
  if (last_standing_ == Standing::waits) listing_ = Listing::stale;
}

void Position::write_wait() {
  // Status counts in seconds, so a shorter wait is not worth a write.
  if (waited_ < std::chrono::seconds(1) || own().info.waited || !own().info.writable) return;
  if (std::exchange(wait_written_, own().stat.version) == own().stat.version) return;
  TicketInfo info = own().info;
  info.waited = std::chrono::floor<std::chrono::milliseconds>(*waited_);
  // With the version, it fails rather than wipe out an eviction.
  session_.send(Multi{{Set{own().path, write_ticket(info, own().data), own().stat.version}}});
}

std::optional<Standing> Position::standing() const {
  if (!queued() || listing_ != Listing::current || undecided_ || outcome_) return std::nullopt;
  return last_standing_;
}

const Entry* Position::head() const {
  if (listing_ != Listing::current || queue_.empty()) return nullptr;
  const auto known = read_.find(queue_.front().node);
  return known == read_.end() ? nullptr : &known->second;
}

std::size_t Position::number_in_line() const {
  const auto holds = holders(queue_);
  const auto index = std::ranges::find(queue_, own().ticket.node, &Ticket::node) - queue_.begin();
  return static_cast<std::size_t>(std::count(holds.begin(), holds.begin() + index, false)) + 1;
}

}  // namespace zklock::core
