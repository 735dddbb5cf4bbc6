// The faults of the model ensemble, and how it recovers from them.
#include <fmt/format.h>

#include "ensemble.h"

namespace zklock::sim {

void Ensemble::shut(std::size_t index) {
  Server& server = servers_.at(index);
  for (const Line& line : std::exchange(server.lines, {})) reset(line);
  server.serving = false;
  server.deposed = false;
  server.touched.clear();
  server.up = server.down = {};
  ++server.generation;
}

void Ensemble::restart(std::size_t index, Duration length) {
  trouble(length);
  Server& server = servers_.at(index);
  server.absent_until = std::max(server.absent_until, world_.now() + length);
  world_.at(server.absent_until, [this] { review(); });
  if (led_ && index == leader_) elect(world_.up_to(timing_.timeout / 8));
  shut(index);
}

void Ensemble::elect(Duration length) {
  trouble(length);
  led_ = false;
  stalled_.clear();
  for (std::size_t index = 0; index < servers_.size(); ++index) {
    if (!servers_.at(index).deposed) shut(index);
  }
  electing_until_ = std::max(electing_until_, world_.now() + length);
  world_.at(electing_until_, [this] { review(); });
}

void Ensemble::wipe() {
  elect({});
  for (const auto& [id, session] : std::exchange(sessions_, {})) commit(truth_.ephemerals_of(id));
  last_wiped_ = last_session_;
}

void Ensemble::cut(std::size_t index, Duration length, bool only_upward) {
  trouble(length);
  const Moment end = world_.now() + length;
  const bool isolates_leader = led_ && index == leader_;
  for (Server& server : servers_) {
    if ((&server == &servers_.at(index)) == isolates_leader) continue;
    server.up_cut = std::max(server.up_cut, end);
    if (!only_upward) server.down_cut = std::max(server.down_cut, end);
  }
  world_.at(end, [this] { review(); });
  if (length <= timing_.sync_limit) return;
  world_.after(timing_.sync_limit, [this, index, end, isolates_leader, term = term_] {
    if (term != term_ || !led_) return;
    Server& server = servers_.at(index);
    if (!isolates_leader) return restart(index, end - world_.now());
    // The others elect a new leader, while this one takes its time to notice.
    world_.trace("zk: the leader is deposed");
    for (Server& other : servers_) other.up_cut = other.down_cut = {};
    server.deposed = true;
    server.absent_until = std::max(server.absent_until, end);
    elect(world_.up_to(timing_.timeout / 8));
  });
}

void Ensemble::review() {
  const Moment now = world_.now();
  std::vector<std::size_t> present;
  for (std::size_t index = 0; index < servers_.size(); ++index) {
    const Server& server = servers_.at(index);
    if (server.absent_until > now || server.up_cut > now) continue;
    if (server.deposed) shut(index);
    present.push_back(index);
  }
  if (!led_ && now >= electing_until_ && present.size() >= 2) {
    led_ = true;
    leader_ = present[world_.below(present.size())];
    ++term_;
    for (auto& [id, session] : sessions_) session.expires = now + timing_.timeout;
    world_.trace(fmt::format("zk: server {} leads", leader_));
  }
  if (!led_) return;
  for (const std::size_t index : present) {
    if (!std::exchange(servers_.at(index).serving, true)) catch_up(index, log_.size());
  }
  with_quorum({});
}

}  // namespace zklock::sim
