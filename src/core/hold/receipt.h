// A persistent node that acquire leaves beside its ticket, and that only an orderly release removes. A
// receipt whose ticket is gone tells release that the lock was lost, and not merely released before.
#pragma once

#include "core/plan/plan.h"
#include "core/session/client.h"

namespace zklock::core {

Task<> remove_receipt(Client& zk, std::string name, std::string path);

// The paths of those with that token or, if there is none, with that owner.
Task<std::set<std::string>> find_receipts(Client& zk, const Layout& layout, std::string name,
                                          std::optional<Token> token, std::optional<std::string> owner,
                                          bool watch = false);

// Those of cancelled jobs are never collected, so each acquire removes all but the latest. It is started
// just ahead of the write of a new one, and so has ended when that has.
Task<> prune_receipts(Client& zk, const Plan& plan);

}  // namespace zklock::core
