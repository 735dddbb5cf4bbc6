// A record that a lock's holders write one after the other, such as its run record or its highest order.
#pragma once

#include <string>
#include <string_view>

#include "core/schema/layout.h"
#include "core/session/client.h"

namespace zklock::core {

// Replaces the record that was read as `stored`, or creates it. That is one transaction with a check on the
// ticket, so that only a holder can write, and with any further steps. False if it must be read again: it has
// changed, or the reply was lost.
Task<bool> write_as_holder(Client& zk, std::string action, std::string ticket, std::string path,
                           const Reply& stored, std::string data, Multi further);

// A record that is deleted and made again repeats its versions, so those cannot tell a late write that it is
// stale. Whoever changes records without a ticket therefore reads Layout::state() before them, and adds this
// step to the transaction. It fails if another has done the same since.
Set unless_overtaken(const Layout& layout, const Reply& state);

// For a record that is damaged, or newer.
Outcome unreadable(std::string_view action, std::string_view path, std::string_view data);

}  // namespace zklock::core
