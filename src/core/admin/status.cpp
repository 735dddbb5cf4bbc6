#include "core/admin/status.h"

namespace zklock::core {

void Census::begin() {
  locks_.clear();
  queued_.clear();
  recorded_.clear();
  surveyed_ = false;
  unpublished_ = true;
  if (name_) {
    dirty_.insert(*name_);
  } else {
    list(layout().locks(), queued_);
    list(layout().runs(), recorded_);
  }
}

void Census::list(const std::string& directory, std::set<std::string>& names) {
  if (watch_) session().send(Exists{directory, true});
  session().send(List{directory, watch_}, [this, directory, &names](const Reply& reply) {
    if (reply.code != Code::ok && reply.code != Code::no_node)
      return end(refusal("list locks", directory, reply));
    std::set<std::string> present;
    for (const auto& node : reply.children) {
      const std::string name = decode_name(node);
      if (!names.contains(name)) dirty_.insert(name);
      present.insert(name);
    }
    names = std::move(present);
  });
}

void Census::changed(const Changed& change) {
  if (name_) {
    dirty_.insert(*name_);
  } else if (change.path == layout().locks()) {
    list(change.path, queued_);
  } else if (change.path == layout().runs()) {
    list(change.path, recorded_);
  } else if (parent_of(parent_of(change.path)) == layout().locks()) {
    dirty_.insert(decode_name(last_component(parent_of(change.path))));
  } else if (change.path.starts_with(layout().chroot + layout().root + '/')) {
    dirty_.insert(decode_name(last_component(change.path)));
  } else {
    // A lock named by its path, which is listed for its run record.
    for (const std::string_view path : {std::string_view(change.path), parent_of(change.path)}) {
      const std::string name(path.substr(std::min(path.size(), layout().chroot.size())));
      if (recorded_.contains(name)) dirty_.insert(name);
    }
  }
}

void Census::advance() {
  if (!session().connected() || session().awaits_reply()) return;
  // A complete picture goes out even if it is overtaken already, or a busy ensemble would never show any.
  if (surveyed_ || (unpublished_ ? dirty_.empty() : step().wait_until(next_tick_))) {
    if (ticks_) step().wait_until(next_tick_ = step().now() + std::chrono::seconds(1));
    step().add(Publish{});
    surveyed_ = false;
    unpublished_ = false;
    published_ = true;
    if (!watch_) return succeed();
  }
  for (const auto& name : std::exchange(dirty_, {})) {
    const SurveyScope scope{.runs = name_ || recorded_.contains(name),
                            .slots = true,
                            .watch = watch_,
                            .watch_if_absent = watch_ && (name_ || name.starts_with('/'))};
    survey(session(), layout(), name, scope, [this](LockView view) { store(std::move(view)); });
  }
}

void Census::store(LockView view) {
  // In a list of all, one lock that is closed to us is shown as such, and hides no other.
  if (name_ && view.failure) return end(*view.failure);
  surveyed_ = true;
  const std::string name = view.name;
  // It has no watch now, so its return must be news to the next listing.
  if (!view.exists) queued_.erase(name);
  if (name_ || !view.members.empty() || view.runs.last_run || view.record_problem || view.failure) {
    locks_.insert_or_assign(name, std::move(view));
  } else {
    locks_.erase(name);
  }
}

}  // namespace zklock::core
