// What a candidate does outside its terms: it checks its health, holds back after a failed term, and runs
// on-follow for each leader that it finds. One of these lasts for one term at most; the front starts
// a new keeper for the next.
#pragma once

#include <optional>
#include <string>

#include "core/call/plan.h"
#include "core/lock/entry.h"
#include "core/machine/step.h"

namespace zklock::core {

// How long to stay out of the election after so many failed terms in a row.
Duration back_off(int failed_terms);

class Election {
 public:
  Election(Step& step, const Plan& plan);

  void exited(const Exited& event);

  // Outside a term, with the head of the queue if that is known and is another's.
  void follow(const Entry* leader);
  // Runs the check when it is due.
  void check_health();
  // Kills the check and any on-follow.
  void withdraw();

  bool may_stand();
  bool unhealthy() const { return health_ == Health::bad; }
  bool health_unknown() const { return health_ == Health::unknown; }
  bool following() const { return follow_.running; }

  // Tells the service manager, if it is news.
  void announce(const std::string& role, bool ready = true);

 private:
  enum class Health { unknown, good, bad };
  struct Hook {
    Role role;
    bool running = false;
    Time until = never;  // never, once it has been killed
  };

  void start(Hook& hook, const std::string& leader, const std::string& token, const std::string& reason);
  bool overran(Hook& hook);
  void checked(const std::optional<std::string>& complaint);

  Step& step_;
  const Plan& plan_;
  Time stand_from_;
  Health health_;
  Time next_check_;
  Hook check_{Role::check};
  Hook follow_{Role::on_follow};
  std::optional<Token> followed_;
  std::string announced_;
};

}  // namespace zklock::core
