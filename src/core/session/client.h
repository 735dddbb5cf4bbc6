// ZooKeeper for tasks. A request is sent as soon as there is a connection, and again after each one that is
// lost, until it is answered or nobody waits for the answer any more.
//
// A write may have taken effect although its reply was lost, and its task must say how it knows. If a second
// try could do harm, as with commit() and the creation of a ticket, there is none: the task gets
// Code::unanswered, and looks what has happened. The reply to any other is marked as repeated.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/machine/task.h"
#include "core/session/session.h"

namespace zklock::core {

class Client {
  struct Wait {
    void end(Reply with) {
      reply = std::move(with);
      if (task) task.resume();
    }

    Request request;
    std::string path;  // of a read
    bool watches = false;
    bool only_once = false;
    std::function<bool()> condition;  // in place of a request
    int tries = 0;
    std::optional<Reply> reply;
    std::coroutine_handle<> task;
  };

 public:
  // To be awaited, once. To pipeline requests, make them all first and await them afterwards. If an answer is
  // dropped, its request is not repeated.
  class Answer {
   public:
    explicit Answer(std::shared_ptr<Wait> wait) : wait_(std::move(wait)) {}
    bool await_ready() const { return wait_->reply.has_value(); }
    void await_suspend(std::coroutine_handle<> task) const { wait_->task = task; }
    Reply await_resume() const { return std::move(*wait_->reply); }
    // In place of awaiting it: a refusal then ends the task. A write has to say which path to blame.
    Task<Reply> or_fail(std::string action, std::string path = {}) const;

   private:
    std::shared_ptr<Wait> wait_;
  };

  explicit Client(Session& session) : session_(session) {}

  Answer get(const std::string& path, bool watch = false) { return send({Get{path, watch}, path, watch}); }
  Answer list(const std::string& path, bool watch = false) { return send({List{path, watch}, path, watch}); }
  // Reads those children, all in one round trip.
  Task<std::map<std::string, Reply>> get_all(std::string directory, std::vector<std::string> nodes);
  // Also for a node that does not exist yet.
  Answer watch(const std::string& path) { return send({Exists{path, true}, path, true}); }
  Answer get_acl(const std::string& path) { return send({GetAcl{path}}); }
  Answer sync() { return send({Sync{}}); }
  Answer commit(const Multi& transaction) { return send({.request = transaction, .only_once = true}); }
  Answer create_ticket(const Create& ticket) { return send({.request = ticket, .only_once = true}); }
  Answer confirm(const std::string& path) { return send({Multi{{Check{path}}}}); }
  Answer touch(const std::string& path) { return send({Multi{{Set{path}}}}); }
  Answer remove(const std::string& path) { return send({Multi{{Delete{path}}}}); }

  // Sends a request that creates a node in the directory, and creates that too for as long as it is missing.
  // The action is for the message if it cannot be created.
  struct Directory {
    std::string path;
    NodeKind kind;  // those above it are persistent
    // It is then created at once, which saves a round trip and may waste a request.
    bool likely_missing = false;
  };
  Task<Reply> create(Request request, Directory directory, std::string action);
  // For a request that is sent right behind it, and needs that directory.
  Task<> make_container(std::string path, std::string action);
  // Deletes all but so many children, the first by name, and does not wait for that.
  Task<> prune(std::string directory, std::size_t kept);

  // The condition is tried at each advance().
  Answer until(std::function<bool()> condition);
  // Whether a watch on the path is set, and has neither fired nor been lost with its connection.
  bool watching(const std::string& path) const { return watched_.contains(path); }
  Answer until_changed(const std::string& path) {
    return until([this, path] { return !watching(path); });
  }

  void reconnected();
  void changed(const Changed& change) { watched_.erase(change.path); }
  void advance();

 private:
  Answer send(Wait request);
  void transmit(const std::shared_ptr<Wait>& wait);

  Session& session_;
  std::map<std::uint64_t, std::weak_ptr<Wait>> unanswered_;  // by a number that rises
  std::uint64_t sent_ = 0;
  std::deque<std::weak_ptr<Wait>> conditions_;
  std::set<std::string> watched_;
};

}  // namespace zklock::core
