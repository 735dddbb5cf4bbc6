// Short messages between front and keeper. Sending never blocks; if the other side has stopped reading, the
// message is dropped.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "os/fd.h"

namespace zklock::supervise {

struct Message {
  enum class Kind : char {
    // To the front.
    say,
    show,
    announce,
    alive,  // for the watchdog
    look,   // at the shared state
    ping,
    witness,  // it is time to start one
    // To the keeper.
    signal,   // the flag is for one that has reached another process of the caller's group
    emptied,  // the tree of the keeper before this one is gone
    printed,  // the token of an acquire
    pong,     // all that was sent or signalled before the ping has been dealt with
    // Stands for the end of the other side.
    closed,
  };

  Kind kind = Kind::closed;
  bool flag = false;
  int signal = 0;
  std::string text;
};

class Channel {
 public:
  static std::pair<Channel, Channel> make();

  int fd() const { return socket_.get(); }
  void close() { socket_.close(); }
  // False if it was dropped.
  bool send(const Message& message) const;

  // None if nothing is waiting. Kind::closed comes once.
  std::optional<Message> receive();

 private:
  explicit Channel(os::Fd socket) : socket_(std::move(socket)) {}

  os::Fd socket_;
};

}  // namespace zklock::supervise
