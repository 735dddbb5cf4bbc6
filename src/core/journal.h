// The run record of a lock: decides whether this run is needed, and stores its start and its result. Every
// write is one transaction with a check on our ticket and on the record's version, and counts as done only
// when it has been read back; so a lost reply needs no handling of its own.
#pragma once

#include <optional>
#include <string>

#include "core/parents.h"
#include "core/place.h"

namespace zklock::core {

class Journal {
 public:
  enum class Verdict { unknown, skip, run };

  Journal(Session& session, const Plan& plan, std::string call);

  void reconnected();
  void changed(const Changed& change);

  // These read and write as needed, so call them at each step until they give an answer.
  Verdict judge(ServerTime arrival);
  bool record_start(const Place& place);
  bool record_end(const Place& place, RunResult result, std::optional<int> exit_status);

  // For -v, after Verdict::skip.
  std::string reason_to_skip() const;
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  bool current();
  void on_read(const Reply& reply);
  void write(const Place& place, const RunRecord& record);
  bool last_run_is(const Place& place) const;

  Session& session_;
  const Plan& plan_;
  std::string call_;
  std::string path_;
  std::string action_;
  Parents parents_;
  RunRecord record_;
  std::optional<Reply> stored_;
  bool stale_ = true;
  bool busy_ = false;
  bool lacks_parent_ = false;
  std::optional<Failure> failure_;
};

}  // namespace zklock::core
