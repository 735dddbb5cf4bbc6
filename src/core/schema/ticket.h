// Tickets, as far as their node names tell. A name carries all that the queue's rule needs, so one listing
// decides who holds.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zklock::core {

// The fencing token: the id of the transaction that created the ticket.
using Token = std::int64_t;

inline constexpr int largest_limit = 1000;

// At this number the server's counter sticks, and hands out duplicates.
inline constexpr std::int64_t exhausted_sequence = INT32_MAX;

enum class Style { curator, curator_rw, curator_latch, kazoo };
std::string_view style_name(Style style);

enum class Mode { exclusive, shared, counted };
std::string_view mode_name(Mode mode);

// On what terms a ticket admits other holders. An exclusive one with a limit takes the whole of that pool.
struct Kind {
  Mode mode = Mode::exclusive;
  int limit = 1;
  std::uint32_t slots = 0;  // a digest of the slots' names, if the limit is over 1

  bool operator==(const Kind&) const = default;
};
Kind counted_kind(std::vector<std::string> slots);

struct Ticket {
  std::string node;
  std::int64_t sequence = 0;
  std::string id;  // empty for another library's ticket
  Kind kind;
  bool supersedes = false;
  std::optional<Style> style;
  // Its number among the sorted names. A pinned ticket takes no other, and says so in its name. Another's is
  // set only by whoever has read that slot.
  std::optional<std::size_t> slot;
  bool pinned = false;
  // Digests, where they apply: of --owner, of where its slots and records are, and of the id of a candidate
  // with a fence.
  std::string owner;
  std::string home;
  std::string fencer;
  // Of a durable ticket: for how long after its last write something may be running under it.
  std::optional<std::chrono::milliseconds> lasts;
  // These spare its rivals a read.
  std::optional<std::int64_t> order;
  std::int64_t priority = 0;
  bool stands = false;               // it is a candidate's
  std::optional<Token> first_token;  // of a caller that has given way, and queued again

  bool foreign() const { return id.empty(); }
};

// Its name, but for the sequence number. It must have a style.
std::string ticket_prefix(const Ticket& ticket);

// Stands for a text in the name of a node, so that a listing shows which nodes share it.
std::string digest_of(std::string_view text);

// None for a child that is no contender. What is not understood counts as exclusive.
std::optional<Ticket> parse_ticket(std::string_view node);

}  // namespace zklock::core
