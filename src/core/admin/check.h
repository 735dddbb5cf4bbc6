// The errand behind check. It says yes only after a transaction has found the ticket, since a server that is
// cut off from its ensemble goes on answering reads.
#pragma once

#include <string>
#include <vector>

#include "core/admin/admin.h"
#include "core/lock/view.h"

namespace zklock::core {

struct Holding {
  std::string name;
  Token token = 0;
};

class Inquiry : public Errand {
 public:
  Inquiry(ErrandPlan plan, std::vector<Holding> holdings)
      : Errand(std::move(plan)), holdings_(std::move(holdings)) {}

 private:
  void begin() override;
  void confirm(const Holding& holding, const LockView& view);

  std::vector<Holding> holdings_;
  std::size_t confirmed_ = 0;
};

}  // namespace zklock::core
