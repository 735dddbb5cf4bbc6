#include "core/lock/position.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace zklock::core {
namespace {

// kazoo creates a lock's node once and then takes it for granted, so that one must not be reaped.
NodeKind lock_node_kind(Style style) {
  return style == Style::kazoo ? NodeKind::persistent : NodeKind::container;
}

// A call that had to queue again keeps the age of its first ticket.
Token rank(const Entry& entry) { return entry.info.first_token.value_or(entry.token()); }

}  // namespace

Position::Position(Session& session, const Plan& plan, std::string name, const std::string& id,
                   const TicketInfo& info)
    : session_(session),
      plan_(plan),
      name_(std::move(name)),
      path_(plan.layout.lock(name_)),
      prefix_(ticket_prefix(plan.style, id, plan.kind, plan.supersede)),
      data_(write_ticket(info)),
      parents_(session, path_, lock_node_kind(plan.style)),
      wants_head_(plan.purpose == Purpose::lead || plan.live_line || plan.verbose) {
  if (id.empty()) state_ = Looking{};
}

bool Position::queued() const { return is<Entry>(state_); }
bool Position::gone() const { return is<Gone>(state_); }
std::string Position::action() const { return "take lock " + quote(name_); }

// Waking at every arrival and departure is for the few who need it.
bool Position::follows_queue() const { return plan_.live_line || plan_.supersede || is<Looking>(state_); }

void Position::advance() {
  if (!session_.connected() || failure_) return;
  if (const auto* absent = std::get_if<Absent>(&state_)) create(absent->lacks_parent);
  if (!queued() && !is<Looking>(state_)) return;
  if (listing_ == Listing::stale && !settled_) list();
  if (queued()) watch(own().ticket);
  if (queued()) write_wait();
  if (listing_ == Listing::current && !settled_ && !std::exchange(reviewed_, true)) watch_tickets();
}

void Position::reconnected() {
  watched_.clear();
  wait_written_.reset();
  listing_ = Listing::stale;
  if (is<Creating>(state_)) search();
}

void Position::look() {
  wants_head_ = true;
  reviewed_ = false;
  if (listing_ == Listing::current) listing_ = Listing::stale;
}

bool Position::accept(const Reply& reply) {
  if (is_refusal(reply)) failure_ = refusal(action(), path_, reply);
  return reply.code == Code::ok;
}

void Position::create(bool with_parents) {
  if (with_parents) parents_.create();
  state_ = Creating{};
  session_.send(Create{path_ + '/' + prefix_, data_, NodeKind::ticket},
                [this](const Reply& reply) { on_created(reply); });
  list();
}

void Position::on_created(const Reply& reply) {
  if (accept(reply)) {
    adopt(last_component(reply.text), {.text = data_, .stat = reply.stat});
  } else if (!failure_) {
    state_ = Absent{true};
    failure_ = parents_.failure(action());
  }
}

void Position::search() {
  // The create may have been committed without having reached this server yet.
  session_.send(Sync{});
  session_.send(List{path_}, [this](const Reply& listing) {
    accept(listing);
    const auto found =
        std::ranges::find_if(listing.children, [&](const auto& child) { return child.starts_with(prefix_); });
    if (found == listing.children.end()) {
      state_ = Absent{false};
      return;
    }
    session_.send(Get{path_ + '/' + *found}, [this, node = *found](const Reply& reply) {
      state_ = Gone{};
      if (accept(reply)) adopt(node, reply);
    });
  });
}

void Position::adopt(std::string_view node, const Reply& reply) {
  const auto ticket = parse_ticket(node);
  const bool negative = node.substr(prefix_.size()).starts_with('-');
  if (negative || !ticket || ticket->sequence >= exhausted_sequence) {
    failure_ = {
        Ending::misconfigured,
        fmt::format("cannot {}: its sequence numbers are used up; let its queue empty, then delete {}",
                    action(), quote(path_))};
    return;
  }
  state_ = Entry(*ticket, reply);
}

void Position::list() {
  listing_ = Listing::pending;
  session_.send(List{path_, follows_queue()}, [this](const Reply& reply) { on_listed(reply); });
}

void Position::on_listed(const Reply& reply) {
  if (!queued() && !is<Looking>(state_)) {
    listing_ = Listing::stale;
    return;
  }
  if (!accept(reply) && failure_) return;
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
    failure_ = {Ending::misuse, fmt::format("cannot {}: {}", action(), reason)};
  }
}

void Position::watch_tickets() {
  if (wants_head_ && !queue_.empty()) watch(queue_.front());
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
      failure_ = {Ending::superseded,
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
      state_ = Entry(ticket, reply);
    } else {
      read_.insert_or_assign(ticket.node, Entry(ticket, reply));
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
  session_.send(Multi{{Set{ticket_path(), write_ticket(info, own().data), own().stat.version}}});
}

void Position::read_head(std::function<void(const Entry&)> found) {
  session_.send(Get{path_ + '/' + queue_.front().node},
                [ticket = queue_.front(), found = std::move(found)](const Reply& reply) {
                  if (reply.code == Code::ok) found(Entry(ticket, reply));
                });
}

std::optional<Standing> Position::standing() const {
  if (!queued() || listing_ != Listing::current || undecided_ || failure_) return std::nullopt;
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
