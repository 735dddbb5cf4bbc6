// What a call says while it waits. None of it changes what the call does.
#pragma once

#include "core/queue/position.h"

namespace zklock::core {

class Commentary : Part {
 public:
  Commentary(const Part& call, Time since) : Part(call), since_(since) {}

  // Who is in the way: in lines, on the live line and in the log. The position is given if it is connected
  // and has one.
  void tell_of_queue(Position* position);
  void take_down_line();
  // For a call that goes on trying, this is the only sign of a wrong server list.
  void tell_of_outage();
  // A wait that is probably a mistake says so, in one line, and goes on: what looks like one may be meant.
  void hint(const Position& blocked);

 private:
  void narrate(Position* position);
  void show_line(const Position* position);
  Task<> look_for_mistake(std::string name, Ticket head);

  Time since_;
  Time next_line_ = since_ + std::chrono::seconds(5);
  bool line_is_owed_ = false;
  bool tells_of_holders_ = plan_.verbose;
  std::optional<Token> told_holder_;
  std::string logged_;  // the lock
  std::string shown_;
  std::optional<Time> cut_off_since_;
  bool outage_told_ = false;
  std::optional<Task<>> hinting_;
};

}  // namespace zklock::core
