// What the callers of one schedule ask for, drawn at random.
#pragma once

#include "core/plan/plan.h"
#include "world.h"

namespace zklock::sim {

enum class Theme {
  exclusive,
  readers,
  slots,
  pins,
  two_locks,
  period,
  interval,
  once,
  supersede,
  acquire,
  owners,
  election,
  count
};

// What ZooKeeper's clock shows as a schedule with periods begins. There are periods before it.
inline constexpr ServerTime dawn{std::chrono::hours(97)};

class Plans {
 public:
  explicit Plans(World& world);

  core::Plan draw();
  // Has it come to the same lock by its path, from another root.
  static void estrange(core::Plan& plan);
  // A step of that owner.
  core::Plan draw_step(const std::string& owner);
  std::string any_owner() { return world_.one_in(2) ? "o1" : "o2"; }

  std::string any_key() { return world_.one_in(4) ? "other" : "key"; }
  // Gives a plan for --every a calendar, a zone and a period. Its host's clock shows that time.
  void date(core::Plan& plan, ServerTime called);
  bool records_runs() const {
    return theme == Theme::period || theme == Theme::interval || theme == Theme::once;
  }

  Theme theme;
  bool retry_failed;
  bool durable;            // some callers have --persist
  bool contested;          // candidates differ in rank, and so can have cause to queue again
  bool ranked = false;     // callers have priorities
  bool steps = false;      // owners run some
  bool roomy = false;      // their holds last for 2T at least
  bool strangers = false;  // some callers are estranged
  Duration shortest = std::chrono::milliseconds(1);  // --persist of an acquire
  std::optional<Duration> persist;                   // if set, all have this one

 private:
  core::Plan draw_run();
  void choose_lock(Theme kind, core::Plan& plan);
  void choose_schedule(core::Plan& plan);
  void choose_calendar();
  std::chrono::seconds any_shift(std::chrono::seconds length);
  void make_durable(core::Plan& plan);
  void make_candidate(core::Plan& plan);

  World& world_;
  Theme owners_lock_;  // the kind that the owners take
  Duration span_;      // of a period, or of an interval
  std::optional<int> attempts_;
  Calendar calendar_;  // of most hosts, as is the zone
  TimeZone zone_;
  bool discordant_ = false;  // some have others
  bool fences_ = true;       // most candidates do
};

}  // namespace zklock::sim
