// Work that may block for a minute, such as a question to DNS or to a KDC, in a form that the loop can wait
// for. It runs on a thread of its own, which is simply left behind if nobody wants its result any more. So it
// must own all that it uses.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "os/fd.h"

namespace zklock::os {

// Returns a descriptor that becomes readable when the work is done.
Fd start_thread(std::function<void()> work);

template <typename T>
class Background {
 public:
  explicit Background(std::function<T()> work) {
    const auto task = std::make_shared<std::packaged_task<T()>>(std::move(work));
    result_ = task->get_future();
    done_ = start_thread([task] { (*task)(); });
  }

  int fd() const { return done_.get(); }

  // None while the work goes on. The result can be taken once.
  std::optional<T> take() {
    if (result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
    return result_.get();
  }

 private:
  std::future<T> result_;
  Fd done_;
};

}  // namespace zklock::os
