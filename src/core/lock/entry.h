// A ticket together with what reading its node tells.
#pragma once

#include <string>

#include "core/machine/protocol.h"
#include "core/schema/records.h"

namespace zklock::core {

struct Entry {
  Entry(const std::string& lock, Ticket of, const Reply& reply)
      : ticket(std::move(of)),
        path(lock + '/' + ticket.node),
        stat(reply.stat),
        data(reply.text),
        info(read_ticket(data)) {}

  Token token() const { return stat.created_by; }

  // When it began to hold or, for a waiter, to wait.
  ServerTime since() const { return stat.created + info.waited.value_or(std::chrono::milliseconds(0)); }

  Ticket ticket;
  std::string path;
  Stat stat;
  std::string data;
  TicketInfo info;
};

// For messages: "web1 (pid 812, alice, backup)".
std::string describe(const Entry& entry);

}  // namespace zklock::core
