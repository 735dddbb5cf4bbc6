// A model of three ZooKeeper servers, faithful in what the lease depends on:
//  - only the leader expires sessions, and it learns of a follower's clients only through its pings;
//  - a server that is cut off goes on answering reads, and a deposed leader syncs and handshakes too;
//  - a write needs a quorum, and a new leader gives every session a full timeout.
// It expires a session on the very microsecond, where the real server rounds up to a tick.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <set>

#include "world.h"
#include "znodes.h"

namespace zklock::sim {

// What a client's host keeps from one connection to the next.
struct Peer {
  std::function<void(core::LinkEvent)> hear;
  std::function<void(SessionId)> on_session;  // for the referee; the client may never hear of it
  Moment cut_until{};
  Duration distance{};   // added to each trip to or from a server
  int login_rounds = 0;  // the further exchanges that SASL needs on each connection
  int requests = 0;      // sent so far, without the heartbeats of a waiter
  bool lose_next_write_reply = false;
  SessionId session = 0;
  std::size_t last_seen = 0;
};

struct Connection {
  struct Call {
    core::LinkAction action;
    std::optional<core::Reply> result;
  };

  Peer& client;
  std::size_t server;
  SessionId session;
  bool client_listens = true;
  bool server_listens = true;
  Pipe up;
  Pipe down;
  std::deque<std::shared_ptr<Call>> calls;
  std::set<std::string> data_watches;
  std::set<std::string> child_watches;
  // What has come behind the handshake, until that is answered.
  std::optional<std::vector<core::LinkAction>> unread = std::vector<core::LinkAction>();
};
using Line = std::shared_ptr<Connection>;

struct Timing {
  Duration timeout;
  Duration tick;
  Duration sync_limit;
  Duration latency;
  bool root_is_closed = false;  // as it can be from version 3.9 on
  bool keeps_containers = false;
  Duration connect_time{};  // on top of the round trips
  Duration write_time{};
};

class Ensemble {
 public:
  Ensemble(World& world, const Timing& timing, std::function<void(const Change&)> observe);

  Line dial(Peer& client, std::size_t server, bool eager);
  void send(const Line& line, const core::LinkAction& action);
  void reset(const Line& line);

  void cut(std::size_t server, Duration length, bool only_upward);
  void restart(std::size_t server, Duration length);
  void elect(Duration length);
  // As if rebuilt from nothing: it hangs up on whoever comes back with a session.
  void wipe();
  void administer(const core::Request& request);
  // From now on, only the ACLs of that node and those below can be read.
  void deny_below(std::string path) { denied_ = std::move(path); }
  bool denies_anything() const { return denied_.has_value(); }
  void set_clock_ahead(Duration by) { jumped_ += by; }
  ServerTime clock() const;
  const Timing& timing() const { return timing_; }

  // The end of the latest fault, or reset of any connection.
  Moment troubled_until() const { return troubled_until_; }
  std::size_t leader() const { return leader_; }
  const Znodes& truth() const { return truth_; }

 private:
  struct Server {
    Znodes nodes;
    std::size_t applied = 0;
    bool serving = true;
    bool deposed = false;
    int generation = 0;
    Moment up_cut{};
    Moment down_cut{};
    Moment absent_until{};
    Pipe up;
    Pipe down;
    std::set<SessionId> touched;
    std::vector<Line> lines;
  };
  struct Session {
    Moment expires;
    std::size_t owner;
  };

  void greet(const Line& line);
  void welcome(const Line& line, int rounds);
  void accept(const Line& line, const core::LinkAction& action);
  void decide(const Line& line, const std::shared_ptr<Connection::Call>& call);
  void answer(const Line& line);
  bool denies(const core::Request& request) const;
  void tell(const Line& line, core::LinkEvent event);

  void to_leader(std::size_t server, Task task);
  void to_server(std::size_t server, Task task);
  void write(Task task);
  void with_quorum(Task task);
  bool has_quorum() const;
  void commit(Transaction changes);
  void catch_up(std::size_t server, std::size_t count);
  void touch(SessionId session);
  void expire_if_due(SessionId session);
  void ping();
  void trouble(Duration length) { troubled_until_ = std::max(troubled_until_, world_.now() + length); }
  Moment departure(const Peer& client) const {
    return std::max(world_.now(), client.cut_until) + client.distance;
  }
  void shut(std::size_t server);
  void review();

  World& world_;
  Timing timing_;
  std::optional<std::string> denied_;
  std::function<void(const Change&)> observe_;
  std::array<Server, 3> servers_;
  std::size_t leader_ = 0;
  bool led_ = true;
  int term_ = 0;
  Duration jumped_{};
  Moment electing_until_{};
  Moment troubled_until_ = Moment::min();
  Znodes truth_;
  std::vector<Transaction> log_;
  std::map<SessionId, Session> sessions_;
  SessionId last_session_ = 0;
  SessionId last_wiped_ = 0;
  std::deque<Task> stalled_;
};

// Stands for zk::Link.
struct Link {
  void perform(const core::LinkAction& action);
  void hang_up();
  void cut(Moment until) { peer.cut_until = std::max(peer.cut_until, until); }
  void reset() const;

  Ensemble& ensemble;
  Peer peer;
  Line line;
};

}  // namespace zklock::sim
