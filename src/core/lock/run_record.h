// The run record of a lock: decides whether this run is needed, and stores its start and its result. Every
// write is one transaction with a check on our ticket and on the record's version, and counts as done only
// when it has been read back; so a lost reply needs no handling of its own.
#pragma once

#include <optional>
#include <string>

#include "core/lock/position.h"
#include "core/session/parents.h"

namespace zklock::core {

// What stays the same when a call has to queue again.
struct Arrival {
  std::string call;  // random
  int attempts = 0;
  std::optional<Stat> first_ticket;
  bool start_sent = false;       // so the record may show this call as running
  std::optional<Run> displaced;  // and this was the last run before
};

// Servers' clocks differ, but a start that is further ahead than this was recorded by one that was wrong.
inline constexpr Duration clock_tolerance = std::chrono::minutes(5);

class Journal {
 public:
  enum class Verdict { unknown, skip, run };

  Journal(Step& step, Session& session, const Plan& plan, Arrival& arrival);

  void reconnected();
  void changed(const Changed& change);

  // These read and write as needed, so call them at each step until they give an answer.
  Verdict judge();
  bool record_start(const Position& place);
  bool record_end(const Position& place, RunResult result, std::optional<int> exit_status);

  // Whether this holder is about to record a start for which we will skip.
  bool awaits_start_of(const Entry& holder) const;
  // For -v, after Verdict::skip.
  std::string reason_to_skip() const;
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  bool current();
  void on_read(const Reply& reply);
  void write(const Position& place, const RunRecord& record);
  bool is_from_future(const Run& run);
  bool last_run_is(const Position& place) const;

  Step& step_;
  Session& session_;
  const Plan& plan_;
  Arrival& arrival_;
  std::string path_;
  std::string action_;
  Parents parents_;
  RunRecord record_;
  std::optional<Reply> stored_;
  bool stale_ = true;
  bool busy_ = false;
  bool lacks_parent_ = false;
  bool future_told_ = false;
  std::optional<Failure> failure_;
};

}  // namespace zklock::core
