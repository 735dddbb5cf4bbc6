// What was true in ZooKeeper, and when: the life of every ticket, and every state of the run record.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/admin/commands.h"
#include "world.h"
#include "znodes.h"

namespace zklock::sim {

inline bool is_reader(const std::string& path) { return path.find(".s") != std::string::npos; }
inline bool is_whole_pool(const std::string& path) { return path.find(".w") != std::string::npos; }
inline bool is_pinned(const std::string& path) { return path.find(".p") != std::string::npos; }

struct TicketLife {
  std::string lock;
  std::string path;
  bool detached = false;
  Moment created{};
  Moment queued{};  // when its caller did, who may have given way since
  Moment held = Moment::max();
  Moment gone = Moment::max();
  bool went_with_session = false;
  std::optional<core::StopRequest> stop;
  Moment stopped = Moment::max();
  bool held_when_stopped = false;
  bool asked_through_companion = false;
  bool displaced = false;  // it was chosen, and then another
  std::set<std::string> slots;
  Moment got_slot = Moment::max();
  int host = 0;
  std::string id;  // a host that has rebooted has a new number, and its old id

  // Of a candidate, as last written.
  std::optional<core::Candidacy> candidate;
  core::Token arrival = 0;
  Moment chosen = Moment::max();
  Moment ready = Moment::max();

  // Of a durable ticket, as last written.
  std::optional<core::Durability> durable;
  ServerTime written;
  Moment last_write{};
  Moment marked = Moment::max();
  bool broken = false;  // it was deleted by another than its own call or a release

  // Of an acquire.
  bool printed = false;
  bool had_steps = false;
  bool forced = false;        // a step was deleted by evict --force
  bool forced_over = false;   // by a later acquire --force
  bool acknowledged = false;  // its receipt was taken by one who may
  bool pid_ended = false;
  int releases = 0;       // that have begun
  bool released = false;  // one has come to a verdict
};

struct StepLife {
  int host = 0;
  core::Token hold = 0;
  Moment created{};
  bool lasts_for_ever = false;
};

struct AsideLife {
  Moment created{};
  Moment gone = Moment::max();
};

struct TermLife {
  Moment recorded{};
  Moment last_write{};
  Moment ended = Moment::max();  // in order
  Moment forgotten = Moment::max();
  ServerTime started;
  std::optional<ServerTime> finished;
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
  Moment now() const { return world_.now(); }

  std::map<core::Token, TicketLife>& tickets() { return tickets_; }
  const std::map<core::Token, TicketLife>& tickets() const { return tickets_; }
  const std::vector<RecordState>& records() const { return records_; }
  const std::map<std::string, AsideLife>& asides() const { return asides_; }  // by path
  const std::map<std::string, StepLife>& steps() const { return steps_; }     // those that are there, by path
  // Whether that names the ticket, one that it had before it gave way, or none.
  bool is_meant(const core::StopPlan& plan, core::Token token) const;
  const std::map<core::Token, TermLife>& terms() const { return terms_; }
  // Whether any ticket has been pinned to a slot.
  bool pins() const { return pins_; }

  // Who is behind a session.
  struct Actor {
    std::optional<int> host;
    bool known = false;                  // to that host
    std::optional<core::StopPlan> stop;  // of an operator that evicts or releases
    bool forgets = false;
    std::optional<std::string> key;  // the only one that it forgets
    std::optional<core::TidyPlan> tidies;
    bool examines = false;
    Moment since{};
  };
  std::map<SessionId, Actor> actors;
  std::map<std::string, int> releases;   // that have begun, by owner
  Moment failure_heard = Moment::max();  // the first of an on-demote
  Moment last_dropped = Moment::min();   // anything that was stored about lock a
  std::pair<SessionId, Moment> last_ticket_deletion;
  std::map<core::Token, Moment> noted_evictions;  // when an evict with a note had ended
  bool orphans_slots = false;                     // a durable ticket has been deleted by hand

 private:
  void ticket_changed(const Change& change);
  void created(TicketLife& ticket, const core::TicketInfo& info);
  void term_changed(const Change& change);
  void step_changed(const Change& change);
  void candidate_changed(TicketLife& ticket, const core::Candidacy& now) const;
  void admit(const std::string& lock);

  const World& world_;
  std::map<core::Token, TicketLife> tickets_;
  std::vector<RecordState> records_{{}};
  std::map<std::string, AsideLife> asides_;
  std::map<std::string, StepLife> steps_;
  std::map<core::Token, TermLife> terms_;
  bool pins_ = false;
};

}  // namespace zklock::sim
