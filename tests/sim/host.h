// One call of zklock on a host of its own: the real Call, RestartPolicy and JobControl, with the loops
// of front and keeper, the processes and the clock modelled.
#pragma once

#include <map>
#include <optional>

#include "core/call/call.h"
#include "core/front/job_control.h"
#include "core/front/restart_policy.h"
#include "ensemble.h"
#include "referee.h"

namespace zklock::sim {

class Host {
 public:
  // In a mild schedule commands and hooks do not hang, and fail only to use up attempts.
  Host(World& world, Ensemble& ensemble, Referee& referee, int number, core::Plan plan, bool mild);

  void begin();
  bool running() const { return call_.has_value(); }
  bool ended() const { return ended_; }
  const std::optional<core::Outcome>& outcome() const { return outcome_; }
  int sessions() const { return sessions_; }

  // Called when an acquire has printed its token.
  std::function<void(core::Token)> on_token;
  // Called when the command, or on-elect, starts.
  std::function<void()> on_start;
  // If set, the command or the process of --pid lasts just so long, and hooks take no time.
  std::optional<Duration> lifetime;
  int command_status = 0;     // under that
  bool ignores_term = false;  // likewise
  bool lacks_command = false;

  void cut(Duration length) { link_.cut(world_.now() + length); }
  void slow_down(Duration round_trip) { link_.peer.distance = round_trip / 2; }
  Duration round_trip() const { return 2 * link_.peer.distance; }
  void log_in_by_sasl() { link_.peer.login_rounds = 3; }
  int requests() const { return link_.peer.requests; }
  void lose_reply() { link_.peer.lose_next_write_reply = true; }
  void reset_connection() const { link_.reset(); }
  void signal(int signal);
  // Sends TERM to the caller's process group, or to every process.
  void terminate_widely(bool all);
  void suspend(Duration length);
  // A stopped keeper is woken by its alarm. One stuck in a call is not, and only its handler runs.
  void stall_keeper(Duration length, bool stuck);
  // At its next write, so that it hears the answer late. Then it is cut off.
  void stall_at_write(Duration length) { stall_at_write_ = length; }
  void kill_front();
  // The front then needs up to so long to kill the tree. Without a signal, the keeper gives up by itself.
  void kill_keeper(Duration dying, int signal);
  bool taking_over() const { return legacy_.inherited.has_value(); }
  void crash();
  // Whether its keeper may yet start something under that ticket, or has something running.
  bool may_use(core::Token token) const;
  const core::Plan& plan() const { return plan_; }
  int number() const { return number_; }
  int lapses() const { return lapses_; }
  void calm_down() { calm_ = true; }

 private:
  struct Process {
    std::optional<core::Role> role;  // none for a descendant
    bool stubborn;
    bool guarded;
    core::Role origin;       // the role that it has, or descends from
    bool condemned = false;  // it has been sent KILL
    bool daemon = false;     // it has left the command's session and group
    bool had_term = false;   // from whoever has signalled zklock
  };

  Time clock() const;
  Moment when(Time time) const;
  void start_keeper();
  void deliver(core::Event event);
  void wake(Moment moment);
  void step();
  void arm(const core::Guard& guard);
  void finish();
  bool had_a_fair_chance(std::optional<Moment> until = {}) const;

  void keeper_ended(int signal, Duration dying);
  void print_token();
  void front_hears(int signal, bool from_kernel, const core::Spread::Sightings& seen = {});
  void stop_front_if_due();
  void set_stopped(bool stopped);

  void perform(const core::LinkAction& action);
  void perform(const core::Start& start);
  void perform(const core::Forward& forward);
  void perform(const core::EndTree& end);
  void perform(const core::Survey& survey);
  void perform(const core::KillHook& hook);
  void perform(const core::Say& say);
  void perform(const core::Log& log);
  void perform(const core::Publish& publish);
  // Each has a PID namespace of its own, so only its own process can be asked for.
  void perform(const core::LookAt& look) { deliver(core::Seen{look.pid, true}); }
  void perform(const core::Show& /*line*/) {}
  void perform(const core::Announce& role) { world_.trace("  announced: " + role.text); }

  void require_free_to_start(core::Role role) const;
  void spawn_any(Process process);
  void spawn(Process process, Duration length, core::Exit exit);
  void daemonize(int id);
  void end_process(int id, core::Exit exit);
  void signal_processes(int signal, const std::function<bool(const Process&)>& which);
  bool runs(core::Role role) const;

  World& world_;
  Ensemble& ensemble_;
  Referee& referee_;
  int number_;
  core::Plan plan_;
  bool mild_;
  bool calm_ = false;
  Duration offset_;
  double rate_;
  Link link_;
  SessionId last_session_ = 0;
  Moment last_answer_{};
  Moment last_link_action_{};
  int sessions_ = 0;
  int lapses_ = 0;  // jobs that were ended for want of a lease

  core::Legacy legacy_;
  core::Checkpoint checkpoint_;
  std::string message_;
  core::RestartPolicy policy_{plan_, legacy_, checkpoint_};
  core::JobControl job_control_;
  core::Spread spread_;
  std::optional<core::Call> call_;
  std::vector<core::Event> events_;
  std::set<Moment> wakes_;
  core::Guard guard_;
  Moment stalled_until_{};
  Moment last_stall_{};  // the latest that one was to end
  std::optional<Duration> stall_at_write_;
  bool stuck_ = false;
  bool suspended_ = false;  // between a TSTP and its CONT
  bool from_terminal_ = false;
  bool command_handles_stop_ = false;
  core::CommandState command_ = core::CommandState::absent;
  bool front_alive_ = true;
  bool front_kills_ = false;  // and the keeper has not been told that it is done
  Referee::Facts facts_;
  bool ended_ = false;
  std::optional<core::Outcome> outcome_;

  std::map<int, Process> processes_;
  int last_process_ = 0;
  std::optional<core::EndTree> ending_tree_;
  bool demoted_ = false;  // on-demote has ended
  bool log_shows_hold_ = false;
};

}  // namespace zklock::sim
