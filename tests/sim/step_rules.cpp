#include "step_rules.h"

#include "durable_rules.h"

namespace zklock::sim {

using namespace core;

std::string judge_step_start(const History& history, int host, const Plan& plan, Token token,
                             const std::string& slot, const Znodes& truth) {
  const TicketLife& hold = history.tickets().at(token);
  const auto own = std::ranges::find_if(history.steps(), [&](const auto& each) {
    return each.second.host == host && each.second.hold == token;
  });
  // One that is deleted by force cannot know at once.
  if (own == history.steps().end() && hold.forced) return {};
  require(own != history.steps().end(), "a step started that its hold does not know");
  require(hold.durable && hold.durable->state == HoldState::acquired && hold.durable->owner == plan.owner,
          "a step started under another's hold");
  require(hold.stopped > own->second.created &&
              truth.all().at(own->first).stat.created < hold.written + hold.durable->persist,
          "a step started after its hold was lost");
  require(hold.slots == (slot.empty() ? std::set<std::string>() : std::set{slot}),
          "a step got another slot than its hold's");
  return own->first;
}

bool judge_step_deletion(History& history, const Change& change, ServerTime clock, const Znodes& truth) {
  const StepLife& step = history.steps().at(change.path);
  const History::Actor& actor = history.actors.at(change.by);
  const bool forced = actor.stop && actor.stop->force && history.is_meant(*actor.stop, step.hold);
  history.tickets().at(step.hold).forced |= forced;
  if (forced || actor.host == step.host) return forced;
  const Znode& node = truth.all().at(change.path);
  const Durability durable = *read_ticket(node.data).durable;
  require(clock >= node.stat.modified + durable.persist, "a step was broken before its time");
  const auto companion = truth.all().find(durable.companion);
  require(durable.persist < 2 * timeout || companion == truth.all().end() ||
              companion->second.stat.created > node.stat.modified,
          "a step was broken while its keeper was in touch");
  return false;
}

void require_holds_renewed(const History& history) {
  for (const auto& [path, step] : history.steps()) {
    const TicketLife& hold = history.tickets().at(step.hold);
    require(hold.stop ||
                history.now() - std::max(hold.last_write, step.created) < hold.durable->persist / 8 + timeout,
            "a hold is not renewed while its step runs");
  }
}

}  // namespace zklock::sim
