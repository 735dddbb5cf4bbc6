// The JSON that zklock stores in ZooKeeper, as docs/layout.md describes it. Anything may be in a znode, so
// reading never throws. Writing keeps fields that it does not know.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/values.h"
#include "core/schema/ticket.h"

namespace zklock::core {

inline constexpr std::size_t longest_note = 1024;
inline constexpr int highest_priority = 1'000'000;

enum class StopKind { evict, release };
struct StopRequest {
  StopKind kind = StopKind::evict;
  std::string by;
  std::optional<std::string> note;
};
// For messages: "evicted by alice@web1 (it hangs)".
std::string describe(const StopRequest& request);

// As a value of --persist. It is finite, so that a lease can be reckoned with it.
inline constexpr Duration forever = longest_duration;

enum class HoldState { waiting, running, acquired, failed, step };
std::string_view state_name(HoldState state);

// What a durable ticket says of itself. It names its other nodes by their paths, since callers that share a
// lock by its path need not share a root.
struct Durability {
  HoldState state = HoldState::waiting;
  Duration persist = forever;
  std::string companion;
  std::optional<std::string> owner;
  std::optional<std::string> slot;
  std::optional<std::string> receipt;
};

// How far a candidate has got. It is elected once its term is recorded, and ready after on-elect.
enum class Phase { standing, elected, ready, stopping };

// What the ticket of a candidate says of it.
struct Candidacy {
  int priority = 0;
  Phase phase = Phase::standing;
  bool chosen = false;  // by evict --to
};

// The data of a ticket, and of the node of a candidate that stands aside.
struct TicketInfo {
  std::optional<std::string> id;
  std::optional<std::string> host;
  std::optional<std::int64_t> pid;
  std::optional<std::string> pid_space;  // equal where that number means the same
  std::optional<std::string> machine;    // only of a candidate
  std::optional<std::string> user;
  std::optional<std::string> program;
  std::optional<std::string> note;
  std::optional<std::string> zklock_version;
  bool detached = false;      // made by acquire
  bool fences = false;        // a candidate with a fence
  bool keeps_record = false;  // it records its start as soon as it holds
  std::optional<std::chrono::milliseconds> session_timeout;
  std::optional<Token> first_token;  // of an earlier ticket of the same call
  std::optional<std::int64_t> order;
  std::optional<std::chrono::milliseconds> waited;
  std::optional<StopRequest> stop;
  std::optional<Durability> durable;
  std::optional<Candidacy> candidate;
  std::optional<std::string> reason;  // for standing aside
  bool is_record = false;             // of any version
  bool writable = false;              // it is a record of a version that we may change
};

// Data that is no record of ours is taken for an id, which is what other libraries store.
TicketInfo read_ticket(std::string_view data);
std::string write_ticket(const TicketInfo& info, std::string_view previous = {});

// The data of a slot names the ticket that has it. A receipt says nothing but its version.
std::string write_slot(std::string_view ticket_node);
std::string read_slot(std::string_view data);
std::string write_receipt();

// The highest --order that has held a lock.
Result<std::int64_t> read_order(std::string_view data);
std::string write_order(std::int64_t order, std::string_view previous = {});

// What evict keeps for the history.
struct Eviction {
  Token token = 0;
  std::optional<std::string> id;  // the holder's, as is the host
  std::optional<std::string> host;
  StopRequest request;
  bool forced = false;
  ServerTime time;  // that of its node
};
std::optional<Eviction> read_eviction(std::string_view data, ServerTime created);
std::string write_eviction(const Eviction& eviction);

// Where the records of a lock that is named by its path are kept.
struct Home {
  std::string chroot;
  std::string root;
  std::string name;
};
std::optional<Home> read_home(std::string_view data);
std::string write_home(const Home& home);

// For a record that could not be read. The reason is worded to follow its path.
bool is_newer(std::string_view data);
Problem why_unreadable(std::string_view data);

}  // namespace zklock::core
