// A durable ticket is deleted without its slot.
#include "core/queue/expiry.h"

namespace zklock::core {

void delete_durable_slot(Multi& /*transaction*/, const std::string& /*path*/,
                         const std::string& /*ticket_node*/) {}

}  // namespace zklock::core
