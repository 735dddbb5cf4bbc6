// What each of ZooKeeper's result codes means to zklock.
#pragma once

#include <variant>

#include "core/machine/protocol.h"

namespace zklock::zk {

// Either an answer, with the reason if it is a rejection; or the end of this connection, after which the core
// tries another and looks afresh. The core bounds how often it does that.
std::variant<core::Reply, core::Disconnected> interpret(int result);

}  // namespace zklock::zk
