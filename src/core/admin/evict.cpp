#include "core/admin/evict.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/values.h"
#include "core/lock/receipt.h"

namespace zklock::core {

std::string Dismissal::action() const {
  return fmt::format("{} lock {}", releases() ? "release" : "evict from", quote(plan_.name));
}

void Dismissal::begin() {
  if (asked_) return await();
  survey(session(), layout(), plan_.name, {.waiters = plan_.token.has_value()},
         [this](const LockView& view) { on_surveyed(view); });
}

void Dismissal::on_surveyed(const LockView& view) {
  if (view.failure) return end(*view.failure);
  if (!plan_.token && view.members.size() > 1) {
    return end({Ending::misuse, fmt::format("cannot {}: it has {} holders; choose one with --token, which "
                                            "zklock status shows",
                                            action(), view.members.size())});
  }
  if (!plan_.token && view.members.empty()) {
    return end({Ending::done, fmt::format("nobody holds {}", quote(plan_.name))});
  }
  // From here on the token is fixed, so that a retry cannot hit the successor.
  if (!plan_.token) plan_.token = view.members[0].entry.token();
  const Member* member = view.find(*plan_.token);
  if (member == nullptr) return not_there();
  ticket_path_ = view.path + '/' + member->entry.ticket.node;
  holder_ = describe(member->entry);
  holders_timeout_ = member->entry.info.session_timeout;
  ask(member->entry);
}

void Dismissal::not_there() {
  if (releases() || !ticket_path_.empty()) return conclude();
  end({Ending::lost,
       fmt::format("cannot {}: token {} does not hold it; nothing was done", action(), *plan_.token)});
}

void Dismissal::ask(const Entry& entry) {
  if (releases() && !entry.info.detached) {
    return end(
        {Ending::misuse, fmt::format("cannot {}: that token is not from zklock acquire, but belongs to {}; "
                                     "zklock evict stops it",
                                     action(), holder_)});
  }
  if (!plan_.force && (entry.ticket.foreign() || !entry.info.writable)) {
    return end({Ending::misuse, fmt::format("cannot {}: this zklock has no way to ask {} to stop; stop it "
                                            "yourself, or see --force",
                                            action(), holder_)});
  }
  Multi transaction;
  if (plan_.force) {
    transaction.steps.emplace_back(Delete{ticket_path_});
  } else if (!entry.info.stop) {
    TicketInfo info = entry.info;
    info.stop = plan_.request;
    transaction.steps.emplace_back(Set{ticket_path_, write_ticket(info, entry.data), entry.stat.version});
  } else {
    was_evicted_ = entry.info.stop->kind == StopKind::evict;
    transaction.steps.emplace_back(Check{ticket_path_});
  }
  session().send(std::move(transaction), [this](const Reply& reply) {
    if (is_refusal(reply)) {
      return end(refusal(action(), ticket_path_, reply));
    }
    if (reply.code != Code::ok) return begin();
    asked_ = step().now();
    await();
  });
}

void Dismissal::await() {
  session().send(Get{ticket_path_, true}, [this](const Reply& reply) {
    looked_ = true;
    if (reply.code == Code::no_node) return conclude();
    if (reply.code != Code::ok) end(refusal(action(), ticket_path_, reply));
  });
}

void Dismissal::changed(const Changed& change) {
  if (change.path == ticket_path_) await();
}

void Dismissal::advance() {
  if (!looked_ || session().awaits_reply()) return;
  if (!silence_told_ && session().connected() && step().wait_until(*asked_ + std::chrono::seconds(3))) {
    silence_told_ = true;
    step().say(Level::warning,
               fmt::format("{} has not answered yet: its command may be slow to end; if its host has died, "
                           "the wait lasts for its session timeout{}",
                           holder_, holders_timeout_ ? ", " + format_duration(*holders_timeout_) : ""));
  }
  if (!plan_.wait || !step().wait_until(*asked_ + *plan_.wait)) return;
  end({Ending::busy, fmt::format("cannot {}: {} has been asked to stop, but has not after {}", action(),
                                 holder_, format_duration(*plan_.wait))});
}

void Dismissal::conclude() {
  if (plan_.force) {
    return end(
        {Ending::done, fmt::format("deleted the ticket of {}; its command may still be running beside the "
                                   "next holder's, and only the fencing token tells them apart",
                                   holder_)});
  }
  if (!releases()) return succeed();
  const std::string receipt = receipt_path(layout(), plan_.name, *plan_.token);
  if (in_order()) return collect_receipt(receipt);
  // The verdict comes from a read: if the reply to the delete is lost, the receipt is gone with it.
  session().send(Get{receipt}, [this, receipt](const Reply& reply) {
    if (is_refusal(reply)) return end(refusal(action(), receipt, reply));
    had_receipt_ |= reply.code == Code::ok;
    if (had_receipt_) return collect_receipt(receipt);
    if (!ticket_path_.empty()) return succeed();
    end({Ending::done,
         fmt::format("token {} does not hold {}; nothing was done", *plan_.token, quote(plan_.name))});
  });
}

void Dismissal::collect_receipt(const std::string& receipt) {
  session().send(Multi{{Delete{receipt}}}, [this, receipt](const Reply& reply) {
    if (reply.code == Code::denied) return end(refusal(action(), receipt, reply));
    if (in_order()) return succeed();
    end({Ending::lost,
         fmt::format("cannot {}: token {} had lost it already, so others may have held it meanwhile",
                     action(), *plan_.token)});
  });
}

}  // namespace zklock::core
