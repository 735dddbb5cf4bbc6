// The simulation with a script in place of chance: servers that answer at once, and callers at a set
// distance. So the time that a call takes is its number of round trips. The referee still judges all that
// happens.
#pragma once

#include <list>

#include "host.h"
#include "operator.h"

namespace zklock::sim {

// The defaults of zklock and of ZooKeeper.
Timing usual_timing();

class Stage {
 public:
  explicit Stage(Duration round_trip, const Timing& timing = usual_timing(), std::uint64_t seed = 1);

  // Each is for the lock "a".
  core::Plan run() const;
  core::Plan acquire() const;
  core::Plan candidate(int priority) const;
  core::Plan every(std::chrono::seconds period) const;

  // It begins now, and its command lasts so long.
  Host& call(core::Plan plan, Duration lifetime = {});
  // These return once it has started or printed its token, and once it has ended.
  Host& hold(core::Plan plan, Duration lifetime = std::chrono::hours(1));
  core::Ending finish(const Host& host);
  Operator& admin();

  // These throw if it does not come about.
  void until(const std::function<bool()>& condition);
  int round_trips_until(const std::function<bool()>& condition);
  void pass(Duration time);

  // Hears of each change in ZooKeeper.
  std::function<void(const Change&)> on_change;

  bool started(const Host& host) const { return started_.contains(&host); }
  std::size_t starts() const { return started_.size(); }
  bool all_ended() const { return std::ranges::all_of(hosts_, &Host::ended); }
  int requests() const;
  core::Token last_token() const { return last_token_; }
  Ensemble& ensemble() { return ensemble_; }
  World& world() { return world_; }

 private:
  Duration round_trip_;
  Duration timeout_;
  World world_;
  Referee referee_{world_};
  Ensemble ensemble_;
  std::list<Host> hosts_;
  std::list<Operator> operators_;
  std::set<const Host*> started_;
  core::Token last_token_ = 0;
};

}  // namespace zklock::sim
