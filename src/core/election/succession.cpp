#include "core/election/succession.h"

#include <algorithm>

#include "core/queue/rank.h"

namespace zklock::core {
namespace {

// Leaves own, and the best few by their names.
void shortlist(Queue& queue, const Entry& own) {
  // More than one, as the best may turn out to be leaving.
  constexpr std::size_t best_few = 3;
  const auto rank = [](const Ticket& each) { return rank_of(each); };
  const Rank own_rank = rank_of(own);
  std::ranges::stable_sort(queue, std::greater(), rank);
  Queue kept;
  std::size_t better = 0;
  for (const Ticket& each : queue) {
    const bool may_win = rank(each) > own_rank && ++better <= best_few;
    if (may_win || each.node == own.ticket.node) kept.push_back(each);
  }
  std::ranges::sort(kept, {}, &Ticket::sequence);
  queue = std::move(kept);
}

std::optional<Entry> best_rival(const LockView& view, Token token, int times) {
  const Member* own = view.find(token);
  if (own == nullptr || !own->entry.info.candidate) return std::nullopt;
  const Entry* best = &own->entry;
  for (const Member& member : view.members) {
    const Entry& rival = member.entry;
    const bool waits = rival.info.candidate ? rival.in_phase(Phase::standing) : !rival.ticket.foreign();
    if (!waits || rival.info.stop || rival.out_of_touch) continue;
    // A choice needs no limit, as it goes with the ticket that it was written to.
    if ((rival.chosen() || may_give_way(times)) && rank_of(rival) > rank_of(*best)) best = &rival;
  }
  return best != &own->entry ? std::optional(*best) : std::nullopt;
}

}  // namespace

bool may_give_way(int times) { return times < 4; }

// In a long queue, a few tickets most often show a reason to give way. Only one that is about to lead reads
// them all, as no name tells of a choice.
Task<std::optional<Entry>> find_better(Client& zk, const Plan& plan, Entry holder, int times) {
  bool partial = false;
  ViewScope scope = scope::queue([&](Queue& queue) {
    partial = queue.size() > front_places;
    if (partial) shortlist(queue, holder);
  });
  for (;; scope.narrow = nullptr) {
    const LockView view = co_await view_lock(zk, plan.layout, plan.name(), scope);
    const auto better = best_rival(view, holder.token(), times);
    if (better || !std::exchange(partial, false)) co_return better;
  }
}

// Nobody else has this id, so a node that exists is our own. If it is denied, only status is the poorer.
Task<> stand_aside(Client& zk, const Plan& plan, std::string id, std::string reason) {
  TicketInfo info = plan.info;
  info.reason = reason;
  const Client::Directory directory{plan.layout.aside(plan.name()), NodeKind::container};
  const Create create{directory.path + '/' + id, write_ticket(info), NodeKind::ephemeral};
  const Task<Reply> creating = zk.create(create, directory, "stand aside from " + plan.quoted());
  co_await zk.until([&] { return creating.done(); });
  co_return Done{};
}

}  // namespace zklock::core
