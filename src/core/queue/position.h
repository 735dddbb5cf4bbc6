// A ticket's position in one queue: it follows the tickets ahead, and says when its turn has come.
//
// What it knows of the queue may include tickets that have gone, but never lacks one that is ahead. So when
// the last known blocker goes, it holds without asking the server again: a hand-off needs no request.
#pragma once

#include <variant>

#include "core/queue/overtaking.h"
#include "core/queue/rivals.h"
#include "core/queue/slot_watch.h"

namespace zklock::core {

// Creates the call's ticket in the lock with that name.
using Join = std::function<Task<Entry>(const std::string& name)>;

class Position : Part {
 public:
  // With no way to join, it only looks on.
  Position(const Part& call, std::string name, const Join& join);

  void advance();
  void reconnected();
  void changed(const Changed& change);

  // Reads the queue afresh, and from now on who heads it.
  void look();
  // It holds: only the own ticket matters from here.
  void stop_following();
  // The call has written that into its ticket, and need not wait for the watch to tell.
  void wrote(const Set& write);

  const std::string& name() const { return name_; }
  std::string taking() const { return "take lock " + quote(name_); }
  bool queued() const { return is<Entry>(state_); }
  bool gone() const { return is<Gone>(state_); }
  const Entry& own() const { return std::get<Entry>(state_); }
  Time queued_at() const { return queued_at_; }
  // If the call cannot stay in this queue.
  std::optional<Outcome> outcome() const;

  // None while the picture of the queue is out of date.
  std::optional<Turn> turn() const;
  bool holds() const { return turn() == Turn::now; }
  // Whether it held or was next when last known.
  bool near() const { return follows_ == Follows::nobody || last_turn_ != Turn::later; }
  // Whether it must be up to date, as it is near or has been asked to look.
  bool attentive() const { return near() || looked_; }
  // Only while its turn is known.
  const Queue& queue() const { return queue_; }
  // The first ticket or, for a pinned one, the first with its slot.
  const Ticket& first() const;
  // That ticket, if it is another's and has been read.
  const Entry* head() const { return current() && !queue_.empty() ? read(&first()) : nullptr; }
  // Whether the queue is known to be empty.
  bool vacant() const { return current() && queue_.empty(); }
  // Its twin, if that has been read; and whether that one holds, and is about to mark its ticket.
  const Entry* twin() const { return queued() ? read(find_twin(queue_, own().ticket)) : nullptr; }
  bool twin_is_in_turn() const;
  // Whether that is its twin, and a hold that had not run out when the call came to renew it. The
  // call then never deletes it itself.
  bool renews(const Entry* hold) const;

 private:
  struct Joining {};
  struct Looking {};
  struct Gone {};
  // Each more than the last. Waking at every arrival and departure is for the few who need it.
  enum class Follows { nobody, blockers, head, queue };
  struct Listing {
    enum { stale, pending, current } state = stale;
    std::optional<Time> last;  // on this connection
    Time not_before;
  };

  Task<> enter(Task<Entry> joining);
  Task<> give_way();
  void take_place(const Entry& entry);
  bool moving() const { return queued() && !joining_->done(); }
  void heed_nudge();
  bool current() const { return listing_.state == Listing::current; }
  void list();
  void on_listed(const Reply& reply);
  void on_read(const Ticket& ticket, const Reply& reply);
  void review();
  void judge_rivals();
  void object(const std::string& reason);
  std::vector<const Ticket*> tickets_in_the_way() const;
  bool only_renews(const Ticket& ticket) const;
  const Entry* read(const Ticket* ticket) const;
  void drop(const std::string& node);

  std::string name_;
  std::string path_ = plan_.layout.lock(name_);
  Follows follows_ = plan_.purpose == Purpose::lead || plan_.verbose ? Follows::head : Follows::blockers;
  bool looked_ = false;
  std::variant<Joining, Entry, Looking, Gone> state_;
  Time queued_at_;
  Listing listing_;
  Queue queue_;
  std::string dissent_;  // from the terms of its head
  Turn last_turn_ = Turn::later;
  Rivalry rivalry_ = Rivalry::none;
  bool reviewed_ = false;   // nothing has changed since the watches were last brought up to date
  bool undecided_ = false;  // a ticket in the way is still to be read
  SlotWatch slots_{*this};
  Sweeper sweeper_{*this};
  Watches watches_{*this, path_, sweeper_, std::bind_front(&Position::on_read, this)};
  Rivals rivals_{*this, watches_};
  Overtaking overtaking_{*this, watches_};
  std::optional<Outcome> outcome_;
  std::optional<Task<>> joining_;  // at first, and each time that it gives way
};

}  // namespace zklock::core
