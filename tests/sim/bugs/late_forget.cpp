// A write to the records trusts their own versions.
#include "core/records/lock_record.h"

namespace zklock::core {

Set unless_overtaken(const Layout& layout, const Reply& state) { return {layout.state(), state.text}; }

}  // namespace zklock::core
