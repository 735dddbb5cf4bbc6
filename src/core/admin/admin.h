// The frame of the commands that take no ticket: status, check, evict and release. An errand starts afresh on
// each connection, so all that it does must be safe to repeat.
#pragma once

#include <optional>
#include <span>

#include "core/schema/layout.h"
#include "core/session/session.h"

namespace zklock::core {

struct ErrandPlan {
  SessionPlan session;
  Duration connect_timeout{};  // also bounds any later outage
  Layout layout;
};

class Errand {
 public:
  explicit Errand(ErrandPlan plan);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  virtual ~Errand() = default;

  Work step(Time now, std::span<const LinkEvent> events);
  Ending ending() const { return ending_.value_or(Ending::system_error); }

 protected:
  // Called once the server is as up to date as the ensemble.
  virtual void begin() = 0;
  virtual void changed(const Changed& /*change*/) {}
  virtual void advance() {}
  virtual bool outlasts_outages() const { return false; }

  void succeed() { end({Ending::done, ""}); }
  void end(const Failure& failure);

  Step& step() { return step_; }
  Session& session() { return session_; }
  const Layout& layout() const { return plan_.layout; }

 private:
  void watch_for_outage();

  ErrandPlan plan_;
  Step step_;
  Session session_;
  bool begun_ = false;
  std::optional<Time> unanswered_since_;
  bool outage_told_ = false;
  std::optional<Ending> ending_;
  Time close_by_;
};

}  // namespace zklock::core
