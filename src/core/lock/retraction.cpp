#include "core/lock/retraction.h"

namespace zklock::core {

Retraction::Retraction(Session& session, const Plan& plan, const Arrival& arrival)
    : session_(session), arrival_(arrival), path_(plan.layout.run_record(plan.names.front())) {}

bool Retraction::advance() {
  if (done_ || busy_ || !session_.connected()) return done_;
  busy_ = true;
  // The start may have been committed without having reached this server yet.
  session_.send(Sync{});
  session_.send(Get{path_}, [this](const Reply& reply) { on_read(reply); });
  return false;
}

void Retraction::on_read(const Reply& reply) {
  const auto stored = read_runs(reply.text, reply.stat.modified);
  if (reply.code != Code::ok || !stored || stored->last_run->call != arrival_.call) return conclude(reply);
  RunRecord record = *stored;
  record.last_run = arrival_.displaced;
  Multi transaction{{Delete{path_, reply.stat.version}}};
  if (record.last_run) transaction = {{Set{path_, write_runs(record, reply.text), reply.stat.version}}};
  session_.send(std::move(transaction), [this](const Reply& result) { conclude(result); });
}

void Retraction::conclude(const Reply& reply) {
  busy_ = false;
  done_ = reply.code != Code::bad_version;
  if (is_refusal(reply)) failure_ = refusal("change the run record", path_, reply);
}

}  // namespace zklock::core
