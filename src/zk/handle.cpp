#include "zk/handle.h"

#include <sys/eventfd.h>
#include <zookeeper/zookeeper.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "base/result.h"
#include "os/fd.h"
#include "zk/errors.h"
#include "zk/wire.h"

namespace zklock::zk {
namespace {

using std::chrono::milliseconds;

int mode_of(core::NodeKind kind) {
  switch (kind) {
    case core::NodeKind::container: return ZOO_CONTAINER;
    case core::NodeKind::ephemeral: return ZOO_EPHEMERAL;
    case core::NodeKind::ticket: return ZOO_EPHEMERAL_SEQUENTIAL;
    case core::NodeKind::durable_ticket: return ZOO_PERSISTENT_SEQUENTIAL;
    default: return ZOO_PERSISTENT;
  }
}

int size_of(const std::string& data) { return static_cast<int>(data.size()); }

// Borrows the strings of the ACL that it is made from.
class AclView {
 public:
  explicit AclView(const core::Acl& acl) {
    for (const auto& entry : acl) {
      entries_.push_back({entry.permissions,
                          {const_cast<char*>(entry.scheme.c_str()), const_cast<char*>(entry.id.c_str())}});
    }
    vector_ = {static_cast<std::int32_t>(entries_.size()), entries_.data()};
  }
  const ACL_vector* get() const { return &vector_; }

 private:
  std::vector<ACL> entries_;
  ACL_vector vector_{};
};

std::vector<zoo_op_t> operations_of(const core::Multi& multi, const AclView& acl) {
  std::vector<zoo_op_t> operations;
  for (const auto& step : multi.steps) {
    zoo_op_t* op = &operations.emplace_back();
    std::visit(Match{
                   [&](const core::Create& create) {
                     zoo_create_op_init(op, create.path.c_str(), create.data.data(), size_of(create.data),
                                        acl.get(), mode_of(create.kind), nullptr, 0);
                   },
                   [&](const core::Delete& node) { zoo_delete_op_init(op, node.path.c_str(), node.version); },
                   [&](const core::Set& set) {
                     zoo_set_op_init(op, set.path.c_str(), set.data.data(), size_of(set.data), set.version,
                                     nullptr);
                   },
                   [&](const core::Check& node) { zoo_check_op_init(op, node.path.c_str(), node.version); },
               },
               step);
  }
  return operations;
}

}  // namespace

// Owned by the library from the request until its completion, which always comes.
struct Handle::Call {
  Handle& handle;
  core::RequestId id;
  std::vector<zoo_op_result_t> results;
};

struct Handle::Callbacks {
  static void complete(int result, const void* data, const Stat* stat, core::Reply reply = {}) noexcept {
    const std::unique_ptr<const Call> call(static_cast<const Call*>(data));
    Handle& handle = call->handle;
    const auto meaning = interpret(result);
    if (const auto* why = std::get_if<core::Disconnected>(&meaning); why != nullptr && !handle.spoiled_) {
      handle.spoiled_ = *why;
    }
    if (handle.spoiled_) return;
    if (result != ZOK) reply = std::get<core::Reply>(meaning);
    reply.id = call->id;
    if (stat != nullptr && result == ZOK) {
      reply.stat = {stat->czxid,
                    ServerTime(milliseconds(stat->ctime)),
                    ServerTime(milliseconds(stat->mtime)),
                    stat->version,
                    stat->mzxid,
                    stat->numChildren};
    }
    handle.events_.emplace_back(std::move(reply));
  }

  static void done(int result, const void* data) noexcept { complete(result, data, nullptr); }
  static void synced(int result, const char* /*path*/, const void* data) noexcept { done(result, data); }
  static void found(int result, const Stat* stat, const void* data) noexcept { complete(result, data, stat); }

  static void created(int result, const char* path, const Stat* stat, const void* data) noexcept {
    complete(result, data, stat, {.text = path != nullptr ? path : ""});
  }

  static void read(int result, const char* value, int size, const Stat* stat, const void* data) noexcept {
    complete(result, data, stat,
             {.text = size > 0 ? std::string(value, static_cast<std::size_t>(size)) : ""});
  }

  static void listed(int result, const String_vector* children, const void* data) noexcept {
    core::Reply reply;
    if (children != nullptr) reply.children.assign(children->data, children->data + children->count);
    complete(result, data, nullptr, std::move(reply));
  }

  static void read_acl(int result, ACL_vector* entries, Stat* stat, const void* data) noexcept {
    core::Acl acl;
    for (int i = 0; entries != nullptr && i < entries->count; ++i) {
      const ACL& entry = entries->data[i];
      acl.push_back({entry.id.scheme, entry.id.id != nullptr ? entry.id.id : "", entry.perms});
    }
    complete(result, data, stat, {.text = core::describe(acl), .children = core::entries_of(acl)});
  }

  // Session events are not to be relied on, so the state is polled instead.
  static void changed(zhandle_t* /*handle*/, int type, int /*state*/, const char* path,
                      void* context) noexcept {
    if (type == ZOO_SESSION_EVENT) return;
    static_cast<Handle*>(context)->events_.emplace_back(core::Changed{path, type == ZOO_DELETED_EVENT});
  }
};

Handle::Handle(const Endpoint& endpoint, const SessionKey& key, const std::string& address,
               std::vector<core::LinkEvent>& events)
    : events_(events), password_(endpoint.credentials) {
  zoo_set_debug_level(static_cast<ZooLogLevel>(0));
  zoo_deterministic_conn_order(1);
  clientid_t id{key.id, {}};
  std::memcpy(id.passwd, key.password.data(), key.password.size());
  handle_ = zookeeper_init(address.c_str(), Callbacks::changed,
                           static_cast<int>(endpoint.session_timeout / milliseconds(1)), &id, this,
                           ZOO_NO_LOG_CLIENTENV);
  if (handle_ == nullptr) os::fail("connect to " + address);
  zoo_set_servers_resolution_delay(handle_, -1);
}

Handle::~Handle() {
  // Still connected, the library would close the session and block for the answer.
  if (zoo_state(handle_) == ZOO_CONNECTED_STATE) shutdown(interest().fd, SHUT_RDWR);
  zookeeper_close(handle_);
}

int Handle::connect(const std::string& address) {
  spoiled_.reset();
  greeting_.reset();
  granted_.reset();
  // A handle that has never failed has just been made, with this address.
  if (zoo_state(handle_) == 0) {
    // The library compares addresses without their ports, and ignores a list that it takes for the same.
    zoo_set_servers(handle_, "");
    if (zoo_set_servers(handle_, address.c_str()) != ZOK) return -1;
  }
  // After a failure the first call does nothing, as the library's way of backing off.
  int fd = interest().fd;
  if (fd < 0) fd = interest().fd;
  return state() == State::connecting ? fd : -1;
}

void Handle::disconnect() {
  // Only a failed read makes the library clear its queues. After a failed send it has closed the socket but
  // kept them, and would replay them on the next connection; then interest() opens a socket for it to fail
  // on.
  for (int tries = 0; tries < 3 && zoo_state(handle_) > 0; ++tries) {
    const int fd = interest().fd;
    if (fd < 0) continue;
    // Any descriptor that is no socket will do.
    os::replace(fd, os::Fd(os::check(eventfd(0, EFD_CLOEXEC), "drop a connection")));
    zookeeper_process(handle_, ZOOKEEPER_READ);
  }
}

// The library sends only once it has been greeted. So for one read, its descriptor leads elsewhere.
void Handle::go_ahead() {
  const int fd = interest().fd;
  if (fd < 0) return;
  const os::Fd server = os::duplicate(fd);
  const auto [near, far] = os::socket_pair(SOCK_STREAM | SOCK_NONBLOCK);
  os::write_all(far.get(), make_greeting(timeout()));
  os::replace(fd, near);
  zookeeper_process(handle_, ZOOKEEPER_READ);
  os::replace(fd, server);
  greeting_.emplace();
  present_password();
}

// Any sooner, and the library would send it as its answer to a made-up greeting.
void Handle::present_password() {
  if (!password_ || zoo_state(handle_) != ZOO_CONNECTED_STATE) return;
  zoo_add_auth(handle_, "digest", password_->data(), size_of(*password_), nullptr, nullptr);
  password_.reset();
}

void Handle::read_true_greeting() {
  std::array<char, greeting_size> block{};
  const ssize_t size = recv(interest().fd, block.data(), greeting_size - greeting_->size(), 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) return disconnect();
  greeting_->append(block.data(), static_cast<std::size_t>(size));
  if (greeting_->size() < greeting_size) return;
  const Grant grant = read_greeting(*std::exchange(greeting_, std::nullopt));
  granted_ = grant.timeout;
  // This is the handle's own copy, with which it resumes.
  auto* id = const_cast<clientid_t*>(zoo_client_id(handle_));
  id->client_id = grant.key.id;
  std::memcpy(id->passwd, grant.key.password.data(), grant.key.password.size());
}

void Handle::send(core::RequestId id, const core::Request& request, const core::AccessRules& access) {
  auto call = std::make_unique<Call>(Call{*this, id, {}});
  const int result = std::visit(
      Match{
          [&](const core::Create& create) {
            return zoo_acreate2(handle_, create.path.c_str(), create.data.data(), size_of(create.data),
                                AclView(access.for_node(create.path)).get(), mode_of(create.kind),
                                Callbacks::created, call.get());
          },
          [&](const core::Multi& multi) {
            const AclView acl(access.own());
            const auto operations = operations_of(multi, acl);
            call->results.resize(operations.size());
            return zoo_amulti(handle_, static_cast<int>(operations.size()), operations.data(),
                              call->results.data(), Callbacks::done, call.get());
          },
          [&](const core::Get& get) {
            return zoo_aget(handle_, get.path.c_str(), get.watch ? 1 : 0, Callbacks::read, call.get());
          },
          [&](const core::Exists& node) {
            return zoo_aexists(handle_, node.path.c_str(), node.watch ? 1 : 0, Callbacks::found, call.get());
          },
          [&](const core::List& list) {
            return zoo_aget_children(handle_, list.path.c_str(), list.watch ? 1 : 0, Callbacks::listed,
                                     call.get());
          },
          [&](const core::GetAcl& node) {
            return zoo_aget_acl(handle_, node.path.c_str(), Callbacks::read_acl, call.get());
          },
          [&](const core::Sync&) { return zoo_async(handle_, "/", Callbacks::synced, call.get()); },
      },
      request);
  if (result != ZOK)
    throw std::runtime_error(std::string("cannot send a request to ZooKeeper: ") + zerror(result));
  std::ignore = call.release();
}

Handle::Interest Handle::interest() {
  int fd = -1;
  int wanted = 0;
  timeval timeout{};
  // When it gives up on a connection, it still reports the socket that it has just closed.
  if (zookeeper_interest(handle_, &fd, &wanted, &timeout) != ZOK) return {};
  return {fd, (wanted & ZOOKEEPER_WRITE) != 0,
          std::chrono::seconds(timeout.tv_sec) + std::chrono::microseconds(timeout.tv_usec)};
}

void Handle::process(bool readable, bool writable) {
  if (writable) zookeeper_process(handle_, ZOOKEEPER_WRITE);
  if (readable && greeting_) return read_true_greeting();
  // Each call takes one reply. The bound keeps a flood from starving the rest of the loop.
  for (int count = 0; readable && count < 4096; ++count) {
    const bool greeting = state() == State::greeting;
    readable = zookeeper_process(handle_, ZOOKEEPER_READ) == ZOK && !greeting;
  }
  present_password();
}

Handle::State Handle::state() const {
  const int state = zoo_state(handle_);
  if (state == ZOO_CONNECTED_STATE) return greeting_ ? State::greeting : State::connected;
  if (state == ZOO_CONNECTING_STATE) return State::connecting;
  if (state == ZOO_ASSOCIATING_STATE) return State::greeting;
  if (state == ZOO_EXPIRED_SESSION_STATE) return State::expired;
  return state == ZOO_AUTH_FAILED_STATE ? State::auth_failed : State::down;
}

Duration Handle::timeout() const { return granted_.value_or(milliseconds(zoo_recv_timeout(handle_))); }

SessionKey Handle::key() const {
  const clientid_t* id = zoo_client_id(handle_);
  SessionKey key{id->client_id};
  std::memcpy(key.password.data(), id->passwd, key.password.size());
  return key;
}

}  // namespace zklock::zk
