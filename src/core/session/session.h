// One ZooKeeper session after another, kept connected until told to close. It pairs replies with requests,
// feeds the lease, and hangs up on a server that has gone silent.
//
// A request that is unanswered when its connection ends is dropped with its callback. A state machine looks
// again at what it needs on News::connected; for a task, the Client sends the request again.
//
// An eager one saves a round trip, once: its first requests go right behind the handshake. If that is not
// answered, they may have taken effect in a session that nobody can resume. To the caller it has then ended.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/machine/step.h"
#include "core/session/lease.h"
#include "core/session/server_choice.h"

namespace zklock::core {

struct SessionPlan {
  std::vector<std::string> servers;  // for messages; the link knows them by index
  Duration timeout{};                // as asked for
  std::uint64_t seed = 0;
  std::string flags;            // those that a suggested command needs to reach the same locks
  bool tells_of_limit = false;  // that is, if the servers grant another timeout
  bool eager = true;
};

class Session {
 public:
  using Callback = std::function<void(const Reply&)>;
  enum class News { none, connected, ended };
  enum class Resumes { yes, no };  // if not, each connection has a session of its own

  Session(Step& step, const SessionPlan& plan, Resumes resumes = Resumes::yes);

  // Puts off the first dial. A session that stood idle until then would start its job on an aged lease.
  void open_at(Time time) { state_ = Resting{time}; }
  // Takes over the session of a keeper that was killed.
  void inherit(const LeaseSpan& span);

  News handle(const LinkEvent& event);

  // Comes last in a step: dials, closes and keeps the timers.
  News advance();

  // Only while it takes_requests(). Replies come in the order of the requests.
  void send(Request request, Callback callback = {});

  // No callback of a request sent so far will run.
  void forget_requests();

  // Gives up every ephemeral node. No callback runs after either.
  void reopen();
  void close();

  // Servers are given less and less time as this moment nears, so that several can be tried before it.
  void hurry_for(Time time) { hurry_ = time; }

  bool connected() const;
  // Before it is connected, the timeout is only the one asked for.
  bool takes_requests() const { return connected() || (is_ahead() && goal_ == Goal::open); }
  bool closed() const { return goal_ == Goal::closed && !alive_ && !is_ahead(); }
  bool alive() const { return alive_; }
  bool ever_answered() const { return ever_answered_; }
  // Or when this session began, if it has had none.
  Time last_reply() const { return last_reply_; }
  bool awaits_reply() const { return !pending_.empty(); }
  bool awaits_write() const { return std::ranges::count(pending_, Lease::Proof::write, &Pending::proof) > 0; }
  // Whether there is no connection, or an answer is later than the link explains.
  bool seems_cut_off() const;
  // The lesser of the latest two: a change of the link counts soon, and one hiccup not at all.
  Duration round_trip() const;
  // How long the last connection took to open.
  Duration handshake() const { return handshake_; }
  // Why trying on is of no use, if the servers take us in but what we need never gets done.
  std::optional<Outcome> no_progress() const;
  const ServerChoice& servers() const { return servers_; }
  Lease& lease() { return lease_; }
  const LeaseSpan& span() const { return lease_.span(); }
  // The timeout, as a ticket states it.
  auto granted() const { return std::chrono::ceil<std::chrono::milliseconds>(span().timeout); }

 private:
  struct Resting {
    Time until;
  };
  struct Dialing {
    Time since;
    Duration limit;  // for each exchange
    Time until;
    Progressed last;
    bool opened = false;
  };
  struct Up {
    Time since;
    Time answer_by;
  };
  struct Closing {
    Time until;
  };
  enum class Goal { open, reopen, closed };
  struct Pending {
    RequestId id;
    Lease::Proof proof;
    Lease::Stamp stamp;
    Callback callback;
    bool alone;  // it has no other to wait behind
  };
  // What has gone wrong since the last moment at which all was answered and nothing more to ask.
  struct Setbacks {
    Time since = never;
    int connections = 0;
    int writes = 0;
    std::string reason;
  };

  News on_connected(Duration timeout);
  void on_reply(const Reply& reply);
  News on_disconnected(const Disconnected& why);
  News on_ended();
  void rest(const Disconnected& why);
  void dial();
  void stay_alive();
  bool is_ahead() const { return is<Dialing>(state_) && std::get<Dialing>(state_).opened; }
  bool overdue();
  Duration patience() const;

  Step& step_;
  Duration asked_timeout_;
  bool tells_of_limit_;
  bool resumes_;
  bool eager_;
  ServerChoice servers_;
  Lease lease_;
  std::variant<Resting, Dialing, Up, Closing> state_;
  Goal goal_ = Goal::open;
  bool alive_ = false;     // the ensemble may still know our session
  bool answered_ = false;  // in this session
  bool ever_answered_ = false;
  Setbacks setbacks_;
  std::deque<Duration> round_trips_;
  Duration handshake_{};
  Time last_heard_;
  Time last_reply_;
  Time hurry_;
  RequestId last_id_ = 0;
  std::deque<Pending> pending_;
};

}  // namespace zklock::core
