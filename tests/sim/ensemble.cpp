#include "ensemble.h"

#include <fmt/format.h>

#include "base/result.h"
#include "core/schema/layout.h"

namespace zklock::sim {
namespace {

using namespace core;

bool is_write(const LinkAction& action) {
  const auto* send = std::get_if<Send>(&action);
  return send == nullptr || is<Create>(send->request) || is<Multi>(send->request);
}

bool is_read(const LinkAction& action) {
  return !is_write(action) && !is<Sync>(std::get<Send>(action).request);
}

void set_watch(Connection& line, const Request& request, bool found) {
  std::visit(Match{[&](const Get& get) {
                     if (get.watch && found) line.data_watches.insert(get.path);
                   },
                   [&](const Exists& exists) {
                     if (exists.watch) line.data_watches.insert(exists.path);
                   },
                   [&](const List& list) {
                     if (list.watch && found) line.child_watches.insert(list.path);
                   },
                   [](const auto&) {}},
             request);
}

}  // namespace

Ensemble::Ensemble(World& world, const Timing& timing, std::function<void(const Change&)> observe)
    : world_(world), timing_(timing), observe_(std::move(observe)) {
  world_.after(world_.up_to(timing.tick / 2), [this] { ping(); });
}

ServerTime Ensemble::clock() const {
  return ServerTime(std::chrono::floor<std::chrono::milliseconds>(world_.now() + jumped_));
}

Line Ensemble::dial(Peer& client, std::size_t server, bool eager) {
  auto line = std::make_shared<Connection>(Connection{client, server % servers_.size(), client.session});
  // TCP has a handshake of its own.
  line->up.send(world_, timing_.latency, departure(client) + 2 * client.distance + timing_.connect_time,
                [this, line] { greet(line); });
  if (eager && client.login_rounds == 0) {
    line->down.send(world_, {}, departure(client) + client.distance + timing_.connect_time, [line] {
      if (line->client_listens) line->client.hear(Opened{});
    });
  }
  return line;
}

void Ensemble::send(const Line& line, const LinkAction& action) {
  line->up.send(world_, timing_.latency, departure(line->client),
                [this, line, action] { accept(line, action); });
}

void Ensemble::tell(const Line& line, LinkEvent event) {
  if (!line->server_listens) return;
  if (is<Disconnected>(event) || is<SessionEnded>(event)) line->server_listens = false;
  const std::size_t seen = is<Reply>(event) ? servers_.at(line->server).applied : 0;
  line->down.send(world_, timing_.latency, departure(line->client), [line, seen, event = std::move(event)] {
    if (!line->client_listens) return;
    line->client.last_seen = std::max(line->client.last_seen, seen);
    if (is<Connected>(event)) line->client.session = line->session;
    line->client.hear(event);
  });
}

void Ensemble::reset(const Line& line) {
  if (line->client_listens && line->server_listens) trouble({});
  tell(line, Disconnected{Fault::network, "reset"});
}

void Ensemble::greet(const Line& line) {
  Server& server = servers_.at(line->server);
  if (!server.serving || line->client.last_seen > server.applied) return reset(line);
  if (line->session != 0 && line->session <= last_wiped_) return reset(line);
  std::erase_if(server.lines, [](const Line& other) { return !other->server_listens; });
  for (const Line& other : server.lines) {
    if (other->session == line->session && line->session != 0) reset(other);
  }
  server.lines.push_back(line);
  if (server.deposed && line->session != 0) return welcome(line, line->client.login_rounds);
  const auto admit = [this, line] {
    const bool known = sessions_.contains(line->session);
    if (known) sessions_[line->session] = {world_.now() + timing_.timeout, line->server};
    to_server(line->server, [this, line, known] {
      known ? welcome(line, line->client.login_rounds) : tell(line, SessionEnded{});
    });
  };
  to_leader(line->server, [this, line, admit] {
    if (line->session != 0) return admit();
    write([this, line, admit] {
      line->session = ++last_session_;
      sessions_[line->session] = {};
      line->client.on_session(line->session);
      admit();
    });
  });
}

void Ensemble::welcome(const Line& line, int rounds) {
  if (rounds == 0) {
    tell(line, Connected{timing_.timeout});
    const auto unread = std::exchange(line->unread, std::nullopt);
    for (const LinkAction& action : *unread) accept(line, action);
    return;
  }
  tell(line, Progressed{});
  line->down.send(world_, {}, {}, [this, line, rounds] {
    if (!line->client_listens) return;
    line->up.send(world_, timing_.latency, departure(line->client),
                  [this, line, rounds] { welcome(line, rounds - 1); });
  });
}

void Ensemble::accept(const Line& line, const LinkAction& action) {
  if (!line->server_listens) return;
  if (line->unread) return line->unread->push_back(action);
  Server& server = servers_.at(line->server);
  const bool leads = led_ && line->server == leader_;
  leads ? touch(line->session) : void(server.touched.insert(line->session));
  const auto call = line->calls.emplace_back(std::make_shared<Connection::Call>(Connection::Call{action}));
  if (is_read(action) || (!is_write(action) && (leads || server.deposed))) {
    call->result.emplace();
    return answer(line);
  }
  to_leader(line->server, [this, line, call] {
    const auto task = [this, line, call] { decide(line, call); };
    if (is_write(call->action)) return write(task);
    stalled_.empty() ? task() : with_quorum(task);
  });
}

void Ensemble::decide(const Line& line, const std::shared_ptr<Connection::Call>& call) {
  const auto session = sessions_.find(line->session);
  if (session == sessions_.end() || session->second.owner != line->server) {
    return to_server(line->server, [this, line] { reset(line); });
  }
  Reply reply;
  if (is<Close>(call->action)) {
    sessions_.erase(session);
    commit(truth_.ephemerals_of(line->session));
  } else if (is_write(call->action) && !denies(std::get<Send>(call->action).request)) {
    Transaction changes;
    reply = truth_.prepare(std::get<Send>(call->action).request, line->session, clock(), changes);
    commit(std::move(changes));
  }
  to_server(line->server, [this, line, call, reply] {
    call->result = reply;
    answer(line);
  });
}

bool Ensemble::denies(const Request& request) const {
  const auto on_path = [this](const auto& each) { return denied_ && each.path.starts_with(*denied_); };
  const auto on_step = [&](const auto& step) { return std::visit(on_path, step); };
  return std::visit(
      Match{[](const Sync&) { return false; }, [](const GetAcl&) { return false; },
            [&](const Multi& multi) { return std::ranges::any_of(multi.steps, on_step); }, on_path},
      request);
}

void Ensemble::answer(const Line& line) {
  for (; !line->calls.empty() && line->calls.front()->result; line->calls.pop_front()) {
    const LinkAction& action = line->calls.front()->action;
    if (is_write(action) && std::exchange(line->client.lose_next_write_reply, false)) reset(line);
    if (is<Close>(action)) return tell(line, SessionEnded{});
    const Send& send = std::get<Send>(action);
    Reply reply =
        is_read(action) ? servers_.at(line->server).nodes.read(send.request) : *line->calls.front()->result;
    if (denies(send.request)) reply = {.code = Code::denied};
    set_watch(*line, send.request, reply.code == Code::ok);
    const auto* exists = std::get_if<Exists>(&send.request);
    if (timing_.root_is_closed && exists != nullptr && exists->path == "/") reply = {.code = Code::denied};
    reply.id = send.id;
    tell(line, std::move(reply));
  }
}

void Ensemble::to_leader(std::size_t index, Task task) {
  Server& server = servers_.at(index);
  if (!led_ || server.deposed) return;
  if (index == leader_) return task();
  server.up.send(world_, timing_.latency, server.up_cut,
                 [&server, generation = server.generation, task = std::move(task)] {
                   if (server.generation == generation) task();
                 });
}

void Ensemble::to_server(std::size_t index, Task task) {
  Server& server = servers_.at(index);
  if (!server.serving || server.deposed) return;
  if (index == leader_) return task();
  server.down.send(world_, timing_.latency, server.down_cut,
                   [&server, generation = server.generation, task = std::move(task)] {
                     if (server.generation == generation) task();
                   });
}

bool Ensemble::has_quorum() const {
  return led_ && std::ranges::any_of(servers_, [&](const Server& server) {
           return &server != &servers_.at(leader_) && server.serving && !server.deposed &&
                  server.up_cut <= world_.now();
         });
}

void Ensemble::write(Task task) {
  if (timing_.write_time == Duration::zero()) return with_quorum(std::move(task));
  world_.after(timing_.write_time, [this, task = std::move(task)] { with_quorum(task); });
}

void Ensemble::with_quorum(Task task) {
  if (task) stalled_.push_back(std::move(task));
  while (!stalled_.empty() && has_quorum()) {
    const Task next = std::move(stalled_.front());
    stalled_.pop_front();
    next();
  }
}

void Ensemble::commit(Transaction changes) {
  if (changes.empty()) return;
  for (const Change& change : changes) {
    if (world_.traced())
      world_.trace(fmt::format("zk: {} {}", change.node ? "write" : "delete", change.path));
    observe_(change);
    truth_.apply(change);
  }
  log_.push_back(std::move(changes));
  for (std::size_t index = 0; index < servers_.size(); ++index) {
    to_server(index, [this, index, count = log_.size()] { catch_up(index, count); });
  }
}

void Ensemble::catch_up(std::size_t index, std::size_t count) {
  for (Server& server = servers_.at(index); server.applied < count; ++server.applied) {
    for (const Change& change : log_[server.applied]) {
      const bool resizes = !change.node || !server.nodes.all().contains(change.path);
      const std::string parent(parent_of(change.path));
      server.nodes.apply(change);
      for (const Line& line : server.lines) {
        const auto fired = line->data_watches.erase(change.path) +
                           (change.node ? 0 : line->child_watches.erase(change.path));
        if (fired != 0) tell(line, Changed{change.path, !change.node});
        if (resizes && line->child_watches.erase(parent) != 0) tell(line, Changed{parent, false});
      }
    }
  }
}

void Ensemble::touch(SessionId session) {
  if (sessions_.contains(session)) sessions_[session].expires = world_.now() + timing_.timeout;
}

void Ensemble::expire_if_due(SessionId session) {
  if (!led_ || !sessions_.contains(session) || sessions_[session].expires > world_.now()) return;
  with_quorum([this, session] {
    if (sessions_.erase(session) == 0) return;
    commit(truth_.ephemerals_of(session));
    for (std::size_t index = 0; index < servers_.size(); ++index) {
      to_server(index, [this, index, session] {
        for (const Line& line : servers_.at(index).lines) {
          if (line->session == session) reset(line);
        }
      });
    }
  });
}

void Ensemble::ping() {
  world_.after(timing_.tick / 2, [this] { ping(); });
  review();
  if (!led_) return;
  for (std::size_t index = 0; index < servers_.size(); ++index) {
    if (index == leader_) continue;
    to_server(index, [this, index] {
      to_leader(index, [this, touched = std::exchange(servers_.at(index).touched, {})] {
        for (const SessionId session : touched) touch(session);
      });
    });
  }
  for (const auto& [id, session] : sessions_) {
    if (session.expires <= world_.now() + timing_.tick / 2)
      world_.at(session.expires, [this, id = id] { expire_if_due(id); });
  }
  if (has_quorum() && stalled_.empty() && !timing_.keeps_containers && world_.one_in(4))
    commit(truth_.empty_containers());
}

void Ensemble::administer(const Request& request) {
  if (!has_quorum() || !stalled_.empty()) return;
  Transaction changes;
  truth_.prepare(request, 0, clock(), changes);
  commit(std::move(changes));
}

void Link::perform(const LinkAction& action) {
  if (const auto* dial = std::get_if<Dial>(&action)) {
    if (!dial->resume) peer.session = 0;
    if (!dial->resume) peer.last_seen = 0;
    line = ensemble.dial(peer, dial->server, dial->eager);
  } else if (const auto* end = std::get_if<HangUp>(&action)) {
    if (end->closes && line) ensemble.send(line, Close{});
    hang_up();
  } else if (line) {
    const auto* send = std::get_if<Send>(&action);
    const auto* exists = send != nullptr ? std::get_if<Exists>(&send->request) : nullptr;
    if (exists == nullptr || exists->path != "/") ++peer.requests;
    ensemble.send(line, action);
  }
}

void Link::hang_up() {
  if (line) std::exchange(line, nullptr)->client_listens = false;
}

void Link::reset() const {
  if (line) ensemble.reset(line);
}

}  // namespace zklock::sim
