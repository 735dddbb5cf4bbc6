// One call of zklock on a host of its own: the real Call, with front, keeper, processes and clock
// modelled.
#pragma once

#include <map>
#include <optional>

#include "core/call/call.h"
#include "ensemble.h"
#include "referee.h"

namespace zklock::sim {

class Host {
 public:
  // In a mild schedule commands and hooks neither fail nor hang.
  Host(World& world, Ensemble& ensemble, Referee& referee, int number, core::Plan plan, bool mild);

  void begin();
  bool running() const { return call_.has_value(); }
  bool ended() const { return ended_; }
  const std::optional<core::Outcome>& outcome() const { return outcome_; }
  int sessions() const { return sessions_; }

  void cut(Duration length) { client_.cut_until = std::max(client_.cut_until, world_.now() + length); }
  void slow_down(Duration round_trip) { client_.distance = round_trip / 2; }
  Duration round_trip() const { return 2 * client_.distance; }
  void lose_reply() { client_.lose_next_write_reply = true; }
  void reset_connection();
  void signal(int signal);
  void suspend(Duration length);
  // A stopped keeper is woken by its alarm. One stuck in a call is not, and only its handler runs.
  void stall_keeper(Duration length, bool stuck);
  void kill_front();
  // The front then needs up to so long to kill the tree.
  void kill_keeper(Duration dying);
  void crash();
  void calm_down() { calm_ = true; }

 private:
  struct Process {
    std::optional<core::Role> role;  // none for a descendant
    bool stubborn;
    bool guarded;
  };

  Time clock() const;
  Moment when(Time time) const;
  void start_keeper();
  void deliver(core::Event event);
  void wake(Moment moment);
  void step();
  void arm(const core::Guard& guard);
  void finish();
  bool had_a_fair_chance() const;
  void hang_up();

  void perform(const core::LinkAction& action);
  void perform(const core::Start& start);
  void perform(const core::Forward& forward);
  void perform(core::EndTree how);
  void perform(const core::KillHook& hook);
  void perform(const core::Say& say);
  void perform(const core::Publish& publish);
  void perform(const core::SayIfUnder& /*suspicion*/) {}
  void perform(const core::Show& /*line*/) {}
  void perform(const core::Announce& /*role*/) {}

  void spawn(Process process, Duration lifetime, core::Exit exit);
  void end_process(int id, core::Exit exit);
  void signal_processes(int signal, std::optional<core::Role> only);

  World& world_;
  Ensemble& ensemble_;
  Referee& referee_;
  int number_;
  core::Plan plan_;
  bool mild_;
  bool calm_ = false;
  Duration offset_;
  double rate_;
  Client client_;
  Line line_;
  SessionId last_session_ = 0;
  int sessions_ = 0;

  std::optional<core::Call> call_;
  std::vector<core::Event> events_;
  std::set<Moment> wakes_;
  core::Guard guard_;
  Moment stalled_until_{};
  Moment last_stall_{};  // the latest that one was to end
  bool stuck_ = false;
  bool suspended_ = false;
  bool front_alive_ = true;
  bool front_kills_ = false;  // and the keeper has not been told that it is done
  bool keeper_was_killed_ = false;
  int ending_signal_ = 0;
  bool ended_ = false;
  std::optional<core::Outcome> outcome_;

  std::map<int, Process> processes_;
  int last_process_ = 0;
  bool ending_tree_ = false;
};

}  // namespace zklock::sim
