// The keeper that takes over does not wait for the front to kill the tree.
#include "core/front/restart_policy.h"

namespace zklock::core {

RestartPolicy::Next RestartPolicy::take_over(int signal) {
  legacy_.inherited = checkpoint_;
  legacy_.inherited->has_tree = false;
  crashed_ = signal == 0;
  return {.starts_keeper = true, .kills_tree = checkpoint_.has_tree};
}

}  // namespace zklock::core
