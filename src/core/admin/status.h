// The errand behind status: surveys one lock or all, and publishes each complete picture. When watching, it
// reads again only the locks whose watches have fired.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/admin/admin.h"
#include "core/lock/view.h"

namespace zklock::core {

class Census : public Errand {
 public:
  // One that ticks publishes every second even without news, for a screen that shows ages.
  Census(ErrandPlan plan, std::optional<std::string> name, bool watch, bool ticks)
      : Errand(std::move(plan)), name_(std::move(name)), watch_(watch), ticks_(ticks) {}

  // By name. Without a name given, locks that have neither tickets nor a run record are left out.
  const std::map<std::string, LockView>& locks() const { return locks_; }

 private:
  void begin() override;
  void changed(const Changed& change) override;
  void advance() override;
  bool outlasts_outages() const override { return watch_ && published_; }

  void list(const std::string& directory, std::set<std::string>& names);
  void store(LockView view);

  std::optional<std::string> name_;
  bool watch_;
  bool ticks_;
  Time next_tick_ = never;
  std::map<std::string, LockView> locks_;
  std::set<std::string> queued_;    // the names under ROOT/locks
  std::set<std::string> recorded_;  // and those with a run record
  std::set<std::string> dirty_;
  bool surveyed_ = false;     // a lock has been read since the last picture
  bool unpublished_ = false;  // there has been no picture on this connection
  bool published_ = false;
};

}  // namespace zklock::core
