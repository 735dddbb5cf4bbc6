// acquire leaves no receipt.
#include "core/lock/receipt.h"

namespace zklock::core {

Task<> leave_receipt(Client& /*zk*/, const Layout& /*layout*/, std::string /*name*/, Token /*token*/) {
  co_return Done{};
}

}  // namespace zklock::core
