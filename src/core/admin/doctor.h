// zklock doctor, as far as it needs ZooKeeper. Each server gets a session and a task of its own, and those
// fill in one Examination. diagnosis.h says what it means.
//
// Each task makes one ephemeral node, its probe. Servers belong to one ensemble if a write through each of
// them finds the probe of the first, for as long as that is there.
#pragma once

#include <map>

#include "core/admin/admin.h"
#include "core/session/servers.h"

namespace zklock::core {

struct Visit {
  enum class Stage { connecting, probing, compared, confirmed };

  std::string server;
  Stage stage = Stage::connecting;
  std::optional<Outcome> outcome;  // for whoever runs the task to set
  Testimony testimony;             // likewise, when the task publishes

  Duration timeout{};
  Duration round_trip{};  // of a write
  Time dialed;
  Time connected;
  std::string probe;  // empty if it could not be made
  std::optional<Duration> leader_ahead;
  Duration clock_doubt{};  // by how much that can be wrong
  std::optional<bool> finds_first_probe;
  bool probe_lasted = false;

  bool succeeded() const { return stage == Stage::confirmed; }
};

struct Examination {
  // One moment, by both of the caller's clocks.
  Time began;
  ServerTime time_of_day;
  std::vector<Visit> visits;

  // These are from one of the servers.
  bool has_access = false;
  std::optional<Outcome> cannot_create;
  std::map<std::string, std::optional<std::vector<std::string>>> acls;  // by path; none if it is hidden
  bool has_callers = false;                                             // all of them
  std::map<std::string, std::set<std::string>> versions;                // with their hosts

  Duration ahead(ServerTime theirs, Time from, Time to) const {
    return theirs - time_of_day - (from - began) - (to - from) / 2;
  }
  const Visit* first_with_probe() const;
};

Task<> examine(AdminContext& context, Examination& all, std::size_t index);

// Whether that server is known to be in the ensemble of the first with a probe, or known not to be.
std::optional<bool> is_in_ensemble(const Examination& all, const Visit& visit);

}  // namespace zklock::core
