// Work that can be set aside between any two of its steps, and taken up again or dropped.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace engine {
struct Pause {};

// A coroutine. Inside one, `co_yield Pause{}` ends a step, and `co_yield other_steps(...)` runs all of those in place.
// Nothing runs before the first `advance`, so whatever the arguments refer to must outlive the object.
class [[nodiscard]] Steps {
 public:
  struct promise_type {
    Steps* inner = nullptr;
    std::exception_ptr failure;

    Steps get_return_object() { return Steps(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(Pause /*unused*/) { return {}; }
    // The temporary lives in the caller's frame until that is resumed.
    std::suspend_always yield_value(Steps&& steps) {
      inner = &steps;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }
  };

  Steps(Steps&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Steps() {
    if (handle_) handle_.destroy();
  }

  // Runs one step, and says whether there are more. An exception from any depth comes out here, and ends the work.
  bool advance() {
    promise_type& promise = handle_.promise();
    do {
      if (promise.inner && promise.inner->advance()) return true;
      promise.inner = nullptr;
      handle_.resume();
      if (promise.failure) std::rethrow_exception(promise.failure);
    } while (promise.inner);
    return !handle_.done();
  }

  void finish() {
    while (advance()) {
    }
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Steps(Handle handle) : handle_(handle) {}

  Handle handle_;
};
}  // namespace engine
