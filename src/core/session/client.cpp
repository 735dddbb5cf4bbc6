#include "core/session/client.h"

namespace zklock::core {

Task<Reply> Client::Answer::or_fail(std::string action, std::string path) const {
  Reply reply = co_await *this;
  if (is_refusal(reply)) co_return refusal(action, path.empty() ? wait_->path : path, reply);
  co_return reply;
}

Task<std::map<std::string, Reply>> Client::get_all(std::string directory, std::vector<std::string> nodes) {
  std::map<std::string, Answer> answers;
  for (const auto& node : nodes) answers.emplace(node, get(directory + '/' += node));
  std::map<std::string, Reply> replies;
  for (const auto& answer : answers) replies[answer.first] = co_await answer.second;
  co_return replies;
}

Client::Answer Client::send(Wait request) {
  const auto wait = std::make_shared<Wait>(std::move(request));
  transmit(wait);
  return Answer(wait);
}

void Client::transmit(const std::shared_ptr<Wait>& wait) {
  unanswered_[++sent_] = wait;
  if (!session_.takes_requests()) return;
  ++wait->tries;
  session_.send(wait->request, [this, number = sent_](Reply reply) {
    const auto awaited = unanswered_.extract(number).mapped().lock();
    if (!awaited) return;
    const bool sets_watch = reply.code != Code::no_node || is<Exists>(awaited->request);
    if (sets_watch && awaited->watches) watched_.insert(awaited->path);
    reply.repeated = awaited->tries > 1;
    awaited->end(std::move(reply));
  });
}

void Client::reconnected() {
  watched_.clear();
  for (const auto& [number, weak] : std::exchange(unanswered_, {})) {
    const auto wait = weak.lock();
    if (!wait) continue;
    if (wait->only_once && wait->tries > 0) {
      wait->end({.code = Code::unanswered});
    } else {
      transmit(wait);
    }
  }
}

Client::Answer Client::until(std::function<bool()> condition) {
  const auto wait = std::make_shared<Wait>(Wait{.condition = std::move(condition)});
  conditions_.emplace_back(wait);
  return Answer(wait);
}

void Client::advance() {
  // A task that is resumed may add a condition, or fulfil one that has been tried already.
  for (bool resumed = true; std::exchange(resumed, false);) {
    std::deque<std::weak_ptr<Wait>> unmet;
    for (; !conditions_.empty(); conditions_.pop_front()) {
      const auto wait = conditions_.front().lock();
      if (wait && wait->condition()) {
        resumed = true;
        wait->end({});
      } else if (wait) {
        unmet.emplace_back(wait);
      }
    }
    conditions_ = std::move(unmet);
  }
}

// A container can be removed between any two requests, so the request goes right behind its directory's.
Task<Reply> Client::create(Request request, Directory directory, std::string action) {
  for (int tries = directory.likely_missing ? 1 : 0;; ++tries) {
    std::vector<std::pair<std::string, Answer>> parents;
    const auto make = [&](const std::string& path, NodeKind kind) {
      parents.emplace_back(path, send({Create{path, "", kind}}));
    };
    // Most often only the directory itself is missing, and a create that fails costs a transaction too.
    for (auto end = directory.path.find('/', 1); tries > 1 && end != std::string::npos;
         end = directory.path.find('/', end + 1)) {
      make(directory.path.substr(0, end), NodeKind::persistent);
    }
    if (tries > 0) make(directory.path, directory.kind);
    const bool only_once = is<Create>(request) && is_ticket(std::get<Create>(request).kind);
    const Answer created = send({.request = request, .only_once = only_once});

    // The server checks the parent's ACL first, so a refusal means nothing if a deeper node exists.
    std::optional<Outcome> refused;
    for (const auto& parent : parents) {
      const Reply reply = co_await parent.second;
      if (reply.code == Code::ok || reply.code == Code::node_exists) {
        refused.reset();
      } else if (reply.code != Code::no_node) {
        refused = refusal(action, parent.first, reply);
      }
    }
    const Reply reply = co_await created;
    if (reply.code != Code::no_node) co_return reply;
    if (refused) co_return *refused;
    // With its directory there to stay, the transaction has missed some other node.
    if (tries > 1 && is<Multi>(request) && directory.kind == NodeKind::persistent) co_return reply;
  }
}

Task<> Client::prune(std::string directory, std::size_t kept) {
  Reply listing = co_await list(directory);
  std::ranges::sort(listing.children);
  listing.children.resize(std::max(listing.children.size(), kept) - kept);
  for (const auto& node : listing.children) remove(directory + '/' += node);
  co_return Done{};
}

Task<> Client::make_container(std::string path, std::string action) {
  const Directory parent{path.substr(0, path.rfind('/')), NodeKind::persistent};
  const Create container{path, "", NodeKind::container};
  const Reply reply = co_await create(container, parent, action);
  if (is_refusal(reply)) co_return refusal(action, path, reply);
  co_return Done{};
}

}  // namespace zklock::core
