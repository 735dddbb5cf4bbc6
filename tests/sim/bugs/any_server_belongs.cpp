// doctor takes a server that answers for a member.
#include "core/admin/doctor.h"

namespace zklock::core {

std::optional<bool> is_in_ensemble(const Examination& /*all*/, const Visit& /*visit*/) { return true; }

}  // namespace zklock::core
