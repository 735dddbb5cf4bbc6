// The faults of a schedule.
#include <fmt/format.h>

#include <csignal>

#include "scenario.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

// It makes the same call again.
void Scenario::reboot() {
  Host& host = any_host();
  if (!host.running()) return;
  host.crash();
  const bool returns = host.plan().persist || host.plan().purpose == Purpose::lead;
  if (!returns || world_.now() > stormy_time - 2 * timeout) return;
  if (host.plan().purpose == Purpose::lead && world_.one_in(4)) return add_clone(host);
  add_host(host.plan());
}

void Scenario::disturb() {
  if (world_.now() > stormy_time) return;
  ++faults_;
  Duration pause = world_.up_to(timeout);
  if (weather_ == Weather::mild) {
    pause = pause / 2 + timeout / 2 + brief_outage();
    // While every keeper has its session, that does no harm; but to a step whose hold is short.
    if (plans_.durable && plans_.steps == plans_.roomy && world_.one_in(8))
      ensemble_.set_clock_ahead(world_.up_to(10 * timeout));
  } else if (weather_ == Weather::outages) {
    pause = pause / 2 + timeout / 2 + long_outage();
  } else if (weather_ == Weather::undying) {
    Host& host = any_host();
    if (!host.taking_over()) host.kill_keeper(3 * timeout, SIGKILL);
  } else {
    fault();
  }
  world_.after(pause, [this] { disturb(); });
}

// Guarantee 2: these must cost nothing. Returns its length.
Duration Scenario::brief_outage() {
  // The servers' own time is part of a round trip.
  const Duration most = survivable_outage(timeout, farthest_ + timeout / 200);
  const Duration length = world_.one_in(2) ? most : world_.up_to(most);
  const auto kind = world_.below(6);
  world_.trace(fmt::format("outage {} for {}us", kind, length.count()));
  switch (kind) {
    case 0: any_host().cut(length); break;
    case 1: any_host().reset_connection(); break;
    case 2: ensemble_.cut(world_.below(3), length, false); break;
    case 3: ensemble_.elect(length); break;
    case 4: ensemble_.restart(world_.below(3), length); break;
    default: any_host().lose_reply(); break;
  }
  return length;
}

Duration Scenario::long_outage() {
  const Duration most = survivable_outage_of_hold(*plans_.persist, {});
  const Duration length = world_.one_in(2) ? most : world_.up_to(most);
  world_.trace(fmt::format("long outage for {}us", length.count()));
  world_.one_in(2) ? any_host().cut(length) : ensemble_.elect(length);
  return length;
}

void Scenario::fault() {
  const Duration length = world_.up_to(world_.one_in(3) ? timeout / 2 : 5 * timeout / 2);
  const auto kind = world_.below(22);
  world_.trace(fmt::format("fault {} for {}us", kind, length.count()));
  switch (kind) {
    case 0:
    case 1:
    case 2: any_host().cut(length); break;
    case 3: any_host().reset_connection(); break;
    case 4:
    case 5: any_host().lose_reply(); break;
    case 6:
    case 7: ensemble_.cut(world_.below(3), length, world_.one_in(2)); break;
    case 8:
    case 9: depose(2 * length); break;
    case 10: ensemble_.restart(world_.below(3), length); break;
    case 11: ensemble_.elect(length); break;
    case 12:
    case 13: any_host().stall_keeper(length, world_.one_in(2)); break;
    case 14: any_host().kill_front(); break;
    case 15: kill_keepers(); break;
    case 16: reboot(); break;
    case 17:
      world_.one_in(2) ? any_host().signal(SIGTERM) : any_host().terminate_widely(world_.one_in(2));
      break;
    case 18: any_host().suspend(length); break;
    case 19: any_host().stall_at_write(length); break;
    default: evict(); break;
  }
}

// Until it notices, the old leader takes in whoever connects anew.
void Scenario::depose(Duration length) {
  ensemble_.cut(ensemble_.leader(), length, false);
  if (!world_.one_in(2)) return;
  for (Host& each : hosts_) world_.after(world_.up_to(timeout), [&each] { each.reset_connection(); });
}

void Scenario::kill_keepers() {
  Host& host = any_host();
  host.kill_keeper(5ms, world_.one_in(5) ? 0 : SIGKILL);
  if (world_.one_in(5)) world_.after(world_.up_to(10ms), [&host] { host.kill_keeper(5ms, SIGKILL); });
}

void Scenario::evict() {
  const auto token = world_.one_in(3) ? std::nullopt : any_token();
  const bool detached = token && referee_.history().tickets().at(*token).detached;
  // By mistake, for the token of a command.
  if (token && !detached && world_.one_in(8)) return add_operator().release(*token);
  // Nothing is promised for a command whose ticket is deleted.
  const bool force = detached && world_.one_in(2);
  add_operator().evict(token, force);
}

}  // namespace zklock::sim
