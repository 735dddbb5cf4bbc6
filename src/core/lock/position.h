// A ticket's position in one queue. It joins the queue, and then follows the tickets ahead of it.
//
// What it knows of the queue may include tickets that have gone, but never lacks one that is ahead. So when
// the last known blocker goes, it holds without asking the server again: a hand-off needs no request.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "core/lock/entry.h"
#include "core/lock/plan.h"
#include "core/lock/queue.h"
#include "core/lock/slot_watch.h"
#include "core/lock/sweeper.h"
#include "core/session/client.h"

namespace zklock::core {

class Position {
 public:
  // Each more than the last. Waking at every arrival and departure is for the few who need it.
  enum class Follows { blockers, head, queue };

  // With no id it takes no ticket, and only looks on.
  Position(Step& step, Session& session, Client& zk, const LockPlan& plan, std::string name,
           const std::string& id, const TicketInfo& info, Follows follows);

  void advance();
  void reconnected();
  void changed(const Changed& change);

  // Reads the queue afresh, and from now on who heads it.
  void look();
  // The job has begun: only the own ticket matters from here.
  void settle();
  // Lets status tell the time held from the time waited. Only the first call counts.
  void record_wait(Duration waited);
  // Lets others know how far a candidate has got.
  void record_phase(Phase phase) { phase_ = phase; }
  // The data of the own ticket, with both added.
  TicketInfo info_as_holder() const;
  // The call has written that into it, and need not wait for the watch to tell.
  void wrote(const Set& write);

  const std::string& name() const { return name_; }
  bool queued() const;
  const Entry& own() const { return std::get<Entry>(state_); }

  // None while the picture of the queue is out of date.
  std::optional<Standing> standing() const;
  // Whether it held or was next when last known.
  bool near() const { return settled_ || last_standing_ != Standing::waits; }
  // Whether it must be up to date, as it is near or has been asked to look.
  bool attentive() const { return near() || looked_; }
  // Only while it has a standing.
  const Queue& queue() const { return queue_; }
  // The first ticket or, for a pinned one, the first with its slot.
  const Ticket& first() const;
  std::size_t number_in_line() const;
  // That ticket, if it has been read.
  const Entry* head() const;
  // Whether the queue is known to be empty.
  bool vacant() const { return listing_ == Listing::current && queue_.empty(); }
  // The first ahead with the same owner, if that has been read.
  const Entry* twin() const;
  // Whether that one holds, and is about to mark its ticket.
  bool twin_is_in_turn() const;

  bool gone() const;
  // If the call cannot stay in this queue.
  std::optional<Outcome> outcome() const;

 private:
  struct Joining {};
  struct Looking {};
  struct Gone {};
  enum class Listing { stale, pending, current };
  enum class Rivalry { none, unread, lost };  // under --supersede

  Task<> join(Client& zk, std::string id, TicketInfo info);
  void list();
  void on_listed(const Reply& reply);
  void review();
  void object(const std::string& reason);
  std::vector<const Ticket*> tickets_in_the_way() const;
  bool only_renews(const Ticket& ticket) const;
  bool ignore_renewals(const std::string& node);
  bool read_again_if_out_of_touch(const std::string& node);
  const Entry* read(const Ticket& ticket) const;
  void watch(const Ticket& ticket);
  void drop(const std::string& node);
  void amend();
  bool accept(const Reply& reply);
  std::string action() const;

  // In supersede.cpp.
  void judge_rivals();
  bool lock_is_in_use();

  Step& step_;
  Session& session_;
  const LockPlan& plan_;
  std::string name_;
  std::string path_;
  Follows follows_;
  std::variant<Joining, Entry, Looking, Gone> state_;
  Listing listing_ = Listing::stale;
  std::optional<Time> listed_at_;  // on this connection
  Time list_after_;
  Queue queue_;
  Standing last_standing_ = Standing::waits;
  std::set<std::string> watched_;
  std::map<std::string, Entry> read_;
  std::set<std::string> unread_;  // watched only for their end
  std::string dissent_;           // from the terms of the head of the last listing
  SlotWatch slots_;
  Sweeper sweeper_;
  bool reviewed_ = false;   // nothing has changed since the watches were last brought up to date
  bool undecided_ = false;  // a ticket in the way is still to be read
  Rivalry rivalry_ = Rivalry::none;
  std::pair<std::string, Time> last_holder_;  // its node, and since when it is known as that
  bool looked_ = false;
  bool settled_ = false;
  std::optional<Duration> waited_;
  Phase phase_ = Phase::standing;
  std::optional<std::int32_t> amended_;  // which version of the ticket
  std::optional<Outcome> outcome_;
  std::optional<Task<>> joining_;
};

}  // namespace zklock::core
