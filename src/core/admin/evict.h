// The errand behind evict and release. It writes a request into one ticket, whose keeper is watching it, and
// waits for the ticket to go. Only the keeper can know that the command is dead, so only it releases, unless
// the user insists with --force.
#pragma once

#include <optional>
#include <string>

#include "core/admin/admin.h"
#include "core/lock/view.h"

namespace zklock::core {

struct DismissalPlan {
  std::string name;
  std::optional<Token> token;  // none for the one holder, whoever it is
  StopRequest request;
  bool force = false;
  std::optional<Duration> wait;
};

class Dismissal : public Errand {
 public:
  Dismissal(ErrandPlan errand, DismissalPlan plan) : Errand(std::move(errand)), plan_(std::move(plan)) {}

 private:
  void begin() override;
  void changed(const Changed& change) override;
  void advance() override;

  void on_surveyed(const LockView& view);
  void not_there();
  void ask(const Entry& entry);
  void await();
  void conclude();
  void collect_receipt(const std::string& receipt);
  bool in_order() const { return !ticket_path_.empty() && !was_evicted_; }
  bool releases() const { return plan_.request.kind == StopKind::release; }
  std::string action() const;

  DismissalPlan plan_;
  std::string ticket_path_;  // once the ticket has been found
  std::string holder_;
  std::optional<Duration> holders_timeout_;
  bool was_evicted_ = false;
  bool had_receipt_ = false;
  bool silence_told_ = false;
  std::optional<Time> asked_;
  bool looked_ = false;  // at the ticket, since asking
};

}  // namespace zklock::core
