// One schedule: a kind of lock, a few callers or a crowd, and faults, all drawn from a seed.
#pragma once

#include <cstdint>
#include <list>

#include "host.h"
#include "operator.h"
#include "plans.h"

namespace zklock::sim {

struct Summary {
  std::uint64_t fingerprint = 0;
  int faults = 0;
  int runs = 0;
};

inline constexpr Duration stormy_time = 5 * timeout;

// The rule of the second guarantee.
constexpr Duration survivable_outage(Duration session, Duration round_trip) {
  return 2 * session / 5 - 13 * round_trip;
}

// And for a hold of --persist.
constexpr Duration survivable_outage_of_hold(Duration persist, Duration round_trip) {
  return 3 * persist / 5 - 6 * round_trip;
}

enum class Weather {
  mild,     // outages that must cost nothing
  undying,  // keepers are killed, and their trees take long to die; there is no other fault
  outages,  // long ones, which must cost callers with --persist no job
  slow,     // a storm, and some links are slow
  stormy,
};

class Scenario {
 public:
  Scenario(std::uint64_t seed, bool traced);

  std::string_view theme() const;

  // Throws a Violation if an invariant is broken.
  Summary run();

 private:
  Host& add_host(core::Plan plan, std::optional<Duration> delay = {});
  void end_hold(core::Token token, const std::optional<std::string>& owner);
  void run_steps(const std::string& owner);
  void delete_by_hand(core::Token token);
  void set_clock(core::Plan& plan, Duration start, bool wrong);
  void follow_period(Host& host, Duration start);
  void follow_runs();
  void add_stranger();
  void tidy_up();
  void await_expiries();
  void plant(std::initializer_list<const char*> paths);
  void plant_future_run();
  void set_stage();
  void follow_steps();
  void inspect();
  void judge(const Host& host) const;
  bool finds_run_of_today(const Host& host) const;
  bool all_ended() const;
  bool has_ephemerals() const;
  bool has_durable() const;
  Host& host(int number);
  Host& any_host();
  Operator& add_operator();
  std::optional<std::string> any_name();
  std::optional<core::Token> any_token();
  void look();

  // In weather.cpp.
  void reboot();
  void disturb();
  Duration brief_outage();
  Duration long_outage();
  void fault();
  void depose(Duration length);
  void kill_keepers();
  void evict();

  // In election_events.cpp.
  void follow_election();
  void meddle_in_election(const Change& change);
  void tease();
  void add_clone(const Host& host);
  void clear_stuck_term();
  bool can_lead(const Host& host) const;
  void end_election();

  // In operating.cpp.
  void follow_operators();
  void call_doctor();
  void end_operating();

  bool operated_;
  World world_;
  Plans plans_;
  Weather weather_;
  Duration farthest_{};  // the longest round trip in mild weather
  Referee referee_;
  Ensemble ensemble_;
  std::optional<Ensemble> other_ensemble_;
  History other_history_{world_};
  core::Examination examination_;
  std::list<Host> hosts_;
  std::list<Operator> operators_;
  Host* teaser_ = nullptr;
  int faults_ = 0;
};

}  // namespace zklock::sim
