// What was true in ZooKeeper, and when: the life of every ticket, and every state of the run record.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/schema/records.h"
#include "world.h"
#include "znodes.h"

namespace zklock::sim {

struct TicketLife {
  std::string lock;
  std::string path;
  bool detached = false;
  Moment created{};
  Moment held = Moment::max();
  Moment gone = Moment::max();
  std::optional<core::StopRequest> stop;
  bool held_when_stopped = false;
  std::set<std::string> slots;

  // Of an acquire.
  bool owner_ended = false;
  int releases = 0;       // that have begun
  bool released = false;  // one has come to a verdict
};

struct RecordState {
  std::optional<core::Run> last_run;
  Moment since{};
  Moment until = Moment::max();
};

class History {
 public:
  explicit History(const World& world) : world_(world) {}

  void changed(const Change& change);

  std::map<core::Token, TicketLife>& tickets() { return tickets_; }
  const std::vector<RecordState>& records() const { return records_; }

 private:
  void ticket_changed(const Change& change);
  void admit(const std::string& lock);

  const World& world_;
  std::map<core::Token, TicketLife> tickets_;
  std::vector<RecordState> records_{{}};
};

}  // namespace zklock::sim
