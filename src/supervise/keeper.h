// The keeper: a child of the front, in a session of its own, so that nothing aimed at the job as a whole can
// stop or kill it. It owns the ZooKeeper session and the deadline, and does what the core decides.
#pragma once

#include "os/fd.h"
#include "os/process/child.h"
#include "os/shared.h"
#include "supervise/channel.h"
#include "supervise/setup.h"

namespace zklock::supervise {

// What the keeper has of the front.
struct FrontLink {
  Channel channel;
  os::Fd lifeline;  // only ever closed, by the keeper's end
  const os::Fd& front_status;
  const os::Caller& caller;
  SharedState& shared;
  const os::SharedText& message;  // of the checkpoint's outcome
};

// Runs in the newly forked process, and ends it.
[[noreturn]] void run_keeper(const Setup& setup, FrontLink front) noexcept;

}  // namespace zklock::supervise
