// Closing a session leaves durable tickets in place, so a call deletes its own, or keeps them on purpose.
#pragma once

#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/queue/entry.h"
#include "core/session/client.h"

namespace zklock::core {

// Adds the tickets under that path whose ids start with that of the call.
Task<> find_tickets(Client& zk, const Plan& plan, std::string lock, std::string call,
                    std::vector<Entry>& found);

// For the tickets whose ids start with that of the call. If none is given, or one is out of date, it finds
// them under those paths. To keep is to leave an acquired ticket as it is, and to mark a running one as
// failed. Returns those that stay.
Task<std::vector<Entry>> give_back(Client& zk, const Plan& plan, std::vector<std::string> queues,
                                   std::string call, bool keep, std::vector<Entry> known);

}  // namespace zklock::core
