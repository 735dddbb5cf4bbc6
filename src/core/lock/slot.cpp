#include "core/lock/slot.h"

#include <set>

#include "base/text.h"

namespace zklock::core {

Slot::Slot(Session& session, const Plan& plan)
    : session_(session),
      plan_(plan),
      directory_(plan.layout.slots(plan.names.front())),
      action_("take a slot of " + quote(plan.names.front())),
      parents_(session, directory_, NodeKind::container) {}

std::string Slot::path_of(std::size_t index) const {
  return directory_ + '/' + encode_name(plan_.slots[index]);
}

std::optional<std::size_t> Slot::taken() const { return is<Taken>(state_) ? tried_ : std::nullopt; }

void Slot::reconnected() {
  if (!is<Taken>(state_)) state_ = Idle{};
}

void Slot::changed(const Changed& change) {
  if (change.path == directory_ && is<Full>(state_)) state_ = Idle{};
}

void Slot::fail_unless_transient(const Reply& reply) {
  if (is_refusal(reply)) failure_ = refusal(action_, directory_, reply);
}

void Slot::advance(const Position& place) {
  if (!is<Idle>(state_) || failure_) return;
  state_ = Asking{};
  if (tried_) {
    // The last try may have succeeded with its reply lost.
    session_.send(Sync{});
    session_.send(Get{path_of(*tried_)}, [this, ticket = place.own().ticket.node](const Reply& reply) {
      if (reply.code == Code::ok && read_slot(reply.text) == ticket) state_ = Taken{};
    });
  }
  session_.send(List{directory_, true}, [this, &place](const Reply& listing) {
    fail_unless_transient(listing);
    if (is<Asking>(state_) && place.queued() && !failure_) choose(place, listing);
  });
}

void Slot::choose(const Position& place, const Reply& listing) {
  const std::set<std::string> used(listing.children.begin(), listing.children.end());
  std::vector<std::size_t> free;
  for (std::size_t index = 0; index < plan_.slots.size(); ++index) {
    if (!used.contains(encode_name(plan_.slots[index]))) free.push_back(index);
  }
  if (free.empty()) {
    state_ = Full{};
    return;
  }
  // After a collision, holders that were admitted together spread out instead of colliding again.
  tried_ = free[tried_ ? static_cast<std::size_t>(place.own().ticket.sequence) % free.size() : 0];
  if (listing.code == Code::no_node) parents_.create();
  const Create create{path_of(*tried_), write_slot(place.own().ticket.node), NodeKind::ephemeral};
  session_.send(Multi{{Check{place.ticket_path()}, create}}, [this](const Reply& reply) {
    if (reply.code == Code::ok) {
      state_ = Taken{};
      return;
    }
    state_ = Idle{};
    if (reply.code == Code::no_node) {
      tried_.reset();
      failure_ = parents_.failure(action_);
    }
    fail_unless_transient(reply);
  });
}

}  // namespace zklock::core
