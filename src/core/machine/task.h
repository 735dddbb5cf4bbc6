// A protocol that is a sequence of requests, written as a coroutine. It is as pure as the rest of the core:
// only a reply, or a step of its machine, resumes it.
//
// A task starts at once, so several that are started together have their requests in flight together.
// Destroying it cancels it. It ends with a value or with an Outcome; and an Outcome also ends the task that
// awaits it, and so on up.
//
// GCC 12 miscompiles a temporary struct that is built with braces inside a co_await. Give it a name first.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "core/machine/outcome.h"

namespace zklock::core {

// The part of a task's promise that is the same for every type of value.
struct TaskState {
  // Returns the coroutine that is to go on.
  std::coroutine_handle<> finish() {
    done = true;
    if (caller == nullptr) return std::noop_coroutine();
    if (!outcome) return caller->self;
    caller->outcome = outcome;
    return caller->finish();
  }

  // It cannot be passed on: if a task threw before its first co_await, GCC 12 would free it twice.
  void unhandled_exception() try { throw; } catch (const std::exception& error) {
    outcome = {Ending::system_error, error.what()};
  }

  std::coroutine_handle<> self;
  TaskState* caller = nullptr;
  bool done = false;
  std::optional<Outcome> outcome;
};

// The value of a task that has no other.
struct Done {};

template <typename T = Done>
class [[nodiscard]] Task {
 public:
  struct promise_type : TaskState {
    struct Finish : std::suspend_always {
      auto await_suspend(auto task) noexcept { return task.promise().finish(); }
    };

    Task get_return_object() {
      self = std::coroutine_handle<promise_type>::from_promise(*this);
      return Task(this);
    }
    std::suspend_never initial_suspend() { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void return_value(T result) { value = std::move(result); }
    void return_value(const Outcome& ending) { outcome = ending; }

    std::optional<T> value;
  };

  Task(Task&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  ~Task() {
    if (state_ != nullptr) state_->self.destroy();
  }

  bool done() const { return state_->done; }
  const std::optional<Outcome>& outcome() const { return state_->outcome; }

  struct Awaiter {
    bool await_ready() const { return state.value.has_value(); }
    template <typename Promise>
    void await_suspend(std::coroutine_handle<Promise> caller) const {
      state.caller = &caller.promise();
      if (state.done) state.finish();
    }
    T await_resume() const { return std::move(*state.value); }

    promise_type& state;
  };
  Awaiter operator co_await() const { return {*state_}; }

 private:
  explicit Task(promise_type* state) : state_(state) {}

  promise_type* state_;
};

}  // namespace zklock::core
