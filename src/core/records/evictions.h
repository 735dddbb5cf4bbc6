// Who has evicted a lock's holders, and why. evict itself keeps that, since a holder that is stuck, or whose
// ticket is deleted, can store nothing.
#pragma once

#include "core/queue/entry.h"
#include "core/schema/layout.h"
#include "core/session/client.h"

namespace zklock::core {

inline constexpr std::size_t kept_evictions = 100;

// So that a plain lock leaves nothing behind unasked.
bool is_worth_keeping(const Entry& holder, const StopRequest& request);

// If two evict one holder in the same way, the first is kept.
Task<> keep_eviction(Client& zk, const Layout& layout, std::string name, Eviction eviction);

// Newest first. What may not be read is left out.
Task<std::vector<Eviction>> read_evictions(Client& zk, const Layout& layout, std::string name);

}  // namespace zklock::core
