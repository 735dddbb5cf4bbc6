// One ticket in one queue: creates it, finds it again if the reply was lost, and follows those ahead of it.
//
// What it knows of the queue may include tickets that have gone, but never lacks one that is ahead. So when
// the last known blocker goes, it holds without asking the server again.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "core/call/plan.h"
#include "core/lock/entry.h"
#include "core/lock/queue.h"
#include "core/session/parents.h"
#include "core/session/session.h"

namespace zklock::core {

class Position {
 public:
  // With no id it takes no ticket, and only looks on.
  Position(Session& session, const Plan& plan, std::string name, const std::string& id,
           const TicketInfo& info);

  void advance();
  void reconnected();
  void changed(const Changed& change);

  // Reads the queue afresh, and from now on who heads it.
  void look();
  // The tenure has begun: only the own ticket matters from here.
  void settle() { settled_ = true; }
  // Lets status tell the time held from the time waited. Only the first call counts.
  void record_wait(Duration waited) { waited_ = waited_.value_or(waited); }
  // Once, and without a watch. The queue must be known.
  void read_head(std::function<void(const Entry&)> found);

  const std::string& name() const { return name_; }
  bool queued() const;
  std::string ticket_path() const { return path_ + '/' + own().ticket.node; }
  const Entry& own() const { return std::get<Entry>(state_); }

  // None while the picture of the queue is out of date.
  std::optional<Standing> standing() const;
  // Whether it held or was next when last known.
  bool near() const { return settled_ || last_standing_ != Standing::waits; }
  const Entry* head() const;
  std::size_t number_in_line() const;

  bool gone() const;
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  struct Absent {
    bool lacks_parent;
  };
  struct Creating {};  // or finding out whether an unanswered create took effect
  struct Looking {};
  struct Gone {};
  enum class Listing { stale, pending, current };

  void create(bool with_parents);
  void on_created(const Reply& reply);
  void search();
  void adopt(std::string_view node, const Reply& reply);
  void list();
  void on_listed(const Reply& reply);
  void watch_tickets();
  void watch(const Ticket& ticket);
  void drop(const std::string& node);
  void judge_rivals();
  void write_wait();
  bool follows_queue() const;
  bool accept(const Reply& reply);
  std::string action() const;

  Session& session_;
  const Plan& plan_;
  std::string name_;
  std::string path_;
  std::string prefix_;
  std::string data_;
  Parents parents_;
  std::variant<Absent, Creating, Entry, Looking, Gone> state_ = Absent{false};
  Listing listing_ = Listing::stale;
  Queue queue_;
  Standing last_standing_ = Standing::waits;
  std::set<std::string> watched_;
  std::map<std::string, Entry> read_;
  bool wants_head_;
  bool reviewed_ = false;   // nothing has changed since the watches were last brought up to date
  bool undecided_ = false;  // a rival for --supersede is still to be read
  bool settled_ = false;
  std::optional<Duration> waited_;
  std::optional<std::int32_t> wait_written_;  // into which version of the ticket
  std::optional<Failure> failure_;
};

}  // namespace zklock::core
