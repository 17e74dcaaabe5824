// Hands tasks to the one thread that owns the completer's state.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

namespace completion {
using Clock = std::chrono::steady_clock;

class Mailbox {
 public:
  using Task = std::function<void()>;

  // Any thread may post, also when nobody takes tasks any more.
  void post(Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

  // Waits for the next task. Gives an empty one if the alarm comes first.
  [[nodiscard]] Task take(std::optional<Clock::time_point> alarm) {
    std::unique_lock lock(mutex_);
    const auto has_task = [&] { return !tasks_.empty(); };
    if (!alarm) {
      posted_.wait(lock, has_task);
    } else if (!posted_.wait_until(lock, *alarm, has_task)) {
      return {};
    }
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Task> tasks_;
};
}  // namespace completion
