// What an examination means for the guarantees. Nothing that could not be found out is called ok.
#pragma once

#include "core/admin/doctor.h"
#include "core/schema/acl.h"

namespace zklock::core {

enum class Verdict { ok, warning, failed };
std::string_view verdict_name(Verdict verdict);

struct Finding {
  std::string name;
  Verdict verdict = Verdict::ok;
  std::string detail;  // with the fix, unless it is ok
};

// What the calls of this host would ask for.
struct Patient {
  Duration timeout{};
  int slow_handshakes = 0;  // TLS and SASL count one each
  std::string root;
  Acl acl;
  std::string version;
};
std::vector<Finding> diagnose(const Examination& all, const Patient& patient);

// Unreachable if no server has answered at all; else misconfigured if any check has failed.
Ending conclude(const Examination& all, const std::vector<Finding>& findings);

}  // namespace zklock::core
