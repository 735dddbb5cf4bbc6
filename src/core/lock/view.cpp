#include "core/lock/view.h"

#include <algorithm>
#include <map>
#include <memory>

#include "base/text.h"
#include "core/lock/queue.h"

namespace zklock::core {
namespace {

// Kept alive by the callbacks of its requests.
class Survey : public std::enable_shared_from_this<Survey> {
 public:
  Survey(Session& session, const Layout& layout, const std::string& name, SurveyScope scope,
         std::function<void(LockView)> done)
      : session_(session), layout_(layout), scope_(scope), done_(std::move(done)) {
    view_.name = name;
    view_.path = layout.lock(name);
  }

  void start() {
    if (scope_.runs) read_runs_node();
    if (scope_.watch_if_absent) session_.send(Exists{view_.path, true});
    ask(List{view_.path, scope_.watch},
        [this](const Reply& reply) { read_tickets(make_queue(reply.children)); });
  }

 private:
  template <typename Read>
  void ask(const Read& request, std::function<void(const Reply&)> on_found) {
    ++unanswered_;
    session_.send(request, [self = shared_from_this(), path = request.path,
                            on_found = std::move(on_found)](const Reply& reply) {
      if (reply.code == Code::ok) {
        on_found(reply);
      } else if (reply.code != Code::no_node) {
        self->view_.failure = refusal("read lock " + quote(self->view_.name), path, reply);
      }
      if (--self->unanswered_ == 0) self->finish();
    });
  }

  void read_runs_node() {
    const std::string path = layout_.run_record(view_.name);
    if (scope_.watch_if_absent) session_.send(Exists{path, true});
    ask(Get{path, scope_.watch}, [this, path](const Reply& reply) {
      if (const auto record = read_runs(reply.text, reply.stat.modified)) {
        view_.runs = *record;
      } else {
        view_.record_problem = "the run record " + quote(path) + ' ' + record.problem().reason;
      }
    });
  }

  void read_tickets(Queue queue) {
    view_.exists = true;
    if (!scope_.waiters) queue.resize(static_cast<std::size_t>(std::ranges::count(holders(queue), true)));
    listed_ = queue.size();
    for (const Ticket& ticket : queue) {
      ask(Get{view_.path + '/' + ticket.node, scope_.watch},
          [this, ticket](const Reply& reply) { view_.members.push_back({Entry(ticket, reply)}); });
    }
    if (scope_.slots && !queue.empty() && queue.front().kind.mode == Mode::counted) read_slots();
  }

  void read_slots() {
    const std::string directory = layout_.slots(view_.name);
    if (scope_.watch) session_.send(Exists{directory, true});
    ask(List{directory, scope_.watch}, [this, directory](const Reply& listing) {
      for (const auto& node : listing.children) {
        ask(Get{directory + '/' += node},
            [this, node](const Reply& reply) { slots_[read_slot(reply.text)] = decode_name(node); });
      }
    });
  }

  void finish() {
    // A holder left meanwhile, so one that was not read may hold now.
    if (!scope_.waiters && view_.members.size() < listed_ && !view_.failure) {
      return survey(session_, layout_, view_.name, scope_, std::move(done_));
    }
    Queue queue;
    for (const Member& member : view_.members) queue.push_back(member.entry.ticket);
    const auto holds = holders(queue);
    for (std::size_t i = 0; i < queue.size(); ++i) {
      view_.members[i].holds = holds[i];
      if (const auto slot = slots_.find(queue[i].node); slot != slots_.end())
        view_.members[i].slot = slot->second;
    }
    done_(std::move(view_));
  }

  Session& session_;
  const Layout& layout_;
  SurveyScope scope_;
  std::function<void(LockView)> done_;
  LockView view_;
  std::map<std::string, std::string> slots_;
  std::size_t listed_ = 0;
  std::size_t unanswered_ = 0;
};

}  // namespace

const Member* LockView::find(Token token) const {
  const auto found =
      std::ranges::find(members, token, [](const Member& member) { return member.entry.token(); });
  return found == members.end() ? nullptr : &*found;
}

bool LockView::crashed() const {
  return runs.last_run && runs.last_run->result == RunResult::running &&
         find(runs.last_run->token) == nullptr;
}

void survey(Session& session, const Layout& layout, const std::string& name, SurveyScope scope,
            std::function<void(LockView)> done) {
  std::make_shared<Survey>(session, layout, name, scope, std::move(done))->start();
}

}  // namespace zklock::core
