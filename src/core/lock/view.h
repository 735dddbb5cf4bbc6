// Reads one lock without joining it. All requests that can be are in flight together, so surveys of many
// locks cost a few round trips in all.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/lock/entry.h"
#include "core/schema/layout.h"
#include "core/session/session.h"

namespace zklock::core {

struct Member {
  Entry entry;
  bool holds = false;
  std::optional<std::string> slot;
};

struct LockView {
  std::string name;
  std::string path;
  bool exists = false;
  std::vector<Member> members;  // in order of arrival
  RunRecord runs;
  std::optional<std::string> record_problem;
  std::optional<Failure> failure;

  // The last run is marked as running, but its ticket is gone.
  bool crashed() const;
  const Member* find(Token token) const;
};

struct SurveyScope {
  bool waiters = true;
  bool runs = false;
  bool slots = false;
  bool watch = false;
  bool watch_if_absent =
      false;  // such a watch stays until the node appears, so it is for one name, not for many
};

// The callback never runs if the connection ends first.
void survey(Session& session, const Layout& layout, const std::string& name, SurveyScope scope,
            std::function<void(LockView)> done);

}  // namespace zklock::core
