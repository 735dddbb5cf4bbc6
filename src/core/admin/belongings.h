// All that is stored about one lock, and the transaction that drops it. That names the version of each
// record, so it fails if a run or a term has started since they were read.
#pragma once

#include "core/admin/admin.h"

namespace zklock::core {

struct Belongings {
  Reply record;
  Reply history;
  Reply order;
  Reply term;
  Reply home;
  std::map<std::string, Reply> receipts;  // by the names of their nodes, as are the next
  std::map<std::string, Reply> slots;
  std::map<std::string, Reply> evictions;
  LockView view;
};

// The tickets are read last, so none is missing that the rest belongs to.
Task<Belongings> read_belongings(AdminContext& context, std::string action, std::string name);

// It waits for nothing, and fails for a record that is newer. A damaged one can be dropped. What belongs to a
// ticket in use is left out.
Task<Multi> drop_all(const Layout& layout, std::string action, const Belongings& found);

}  // namespace zklock::core
