// An election's record of its latest term, and of those before it, as docs/layout.md describes it.
#pragma once

#include <vector>

#include "core/schema/records.h"

namespace zklock::core {

inline constexpr std::size_t kept_terms = 100;

struct TermRecord {
  Token token = 0;
  std::string ticket;  // the name of its node
  std::string id;
  std::string host;
  bool ended = false;  // in order, so that it needs no fence

  // A term that version 0.3.0 or an earlier one stored has none of these.
  bool failed = false;       // its on-demote has
  bool wants_fence = false;  // its candidate has one
  std::optional<std::string> machine;
  std::optional<std::int64_t> pid;
  std::optional<std::string> pid_space;
  std::optional<std::string> reason;  // why it ended, as on-demote is told
};
Result<TermRecord> read_term(std::string_view data);
// If the previous data is of another term, that goes into the history. It was last modified at that time.
std::string write_term(const TermRecord& term, std::string_view previous = {}, ServerTime modified = {});

// What the history has of a term.
struct PastTerm {
  Token token = 0;
  std::string id;
  std::string host;
  std::string state;  // "ended", "failed" or "unclean"; the record cannot tell if the latest is still going
  bool wants_fence = false;
  std::optional<std::string> reason;
  std::optional<ServerTime> started;
  std::optional<ServerTime> finished;
};
// Newest first, from the latest term on.
std::vector<PastTerm> read_terms(std::string_view data, ServerTime modified);

}  // namespace zklock::core
