// The start of a run that never began stays in the record.
#include "core/runs/run_record.h"

namespace zklock::core {

Task<> RunRecorder::take_back_start() { co_return Done{}; }

}  // namespace zklock::core
