// The end of a durable ticket. The server never deletes one, so whoever finds that its time is up does. That
// is always by version: a ticket that has been marked or renewed meanwhile stays. See docs/safety.md.
#pragma once

#include <optional>
#include <string>

#include "core/queue/entry.h"
#include "core/schema/layout.h"
#include "core/session/client.h"

namespace zklock::core {

// From when, by ZooKeeper's clock, anybody may delete the ticket: ServerTime::min() if at once, and
// ServerTime::max() if never. Its keeper must have been looked for. The server itself refuses to delete one
// whose steps have been overlooked, as they are its children.
ServerTime removable_from(const Entry& entry);

// Finds out whether the ticket is out of touch and, if asked, which steps it has, and whether they are.
Task<> look_for_keepers(Client& zk, Entry& entry, bool steps, bool watch);
// Whether a watch which that has set has fired.
bool keepers_changed(const Client& zk, const Entry& entry);

// Returns whether the ticket is out of touch. With a watch, that is set on a companion that exists.
Task<bool> misses_keeper(Client& zk, Entry entry, bool watch);

// Only a write tells the time. This one changes no data.
Task<ServerTime> read_clock(Client& zk, const Layout& layout);
// In one round trip, and none if that fails. It creates nothing.
Task<std::optional<ServerTime>> try_clock(Client& zk, const Layout& layout);

// Adds that to a transaction, which fails unless the slot is that ticket's.
void delete_durable_slot(Multi& transaction, const std::string& path, const std::string& ticket_node);

// With its steps and its slot, and if asked its receipt, which is at that path unless the ticket names
// another. False if it must be looked at again: it has changed or gone, it has another step, or the reply was
// lost.
Task<bool> remove_ticket(Client& zk, Entry entry, std::optional<std::string> receipt);

}  // namespace zklock::core
