// The way to hand work to another thread.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <utility>

namespace support {
// May be called from any thread. Tasks run later, one at a time, in the order in which they were posted.
using Post = std::function<void(std::function<void()> task)>;

// Drops the tasks that come up for their turn after `owner` has gone.
[[nodiscard]] inline Post while_alive(Post loop, const std::weak_ptr<void>& owner) {
  return [loop = std::move(loop), owner](std::function<void()> task) {
    loop([owner, task = std::move(task)] {
      if (!owner.expired()) task();
    });
  };
}

// Drops the tasks that come up for their turn after a stop has been requested.
[[nodiscard]] inline Post until_stopped(Post loop, std::stop_token stopped) {
  return [loop = std::move(loop), stopped = std::move(stopped)](std::function<void()> task) {
    loop([stopped, task = std::move(task)] {
      if (!stopped.stop_requested()) task();
    });
  };
}

// A callback for any thread, which has `callback` run by `post`.
template <class Value>
[[nodiscard]] std::function<void(Value)> on_thread(Post post, std::function<void(const Value&)> callback) {
  return [post = std::move(post), callback = std::move(callback)](Value value) {
    post([callback, value = std::move(value)] { callback(value); });
  };
}
}  // namespace support
