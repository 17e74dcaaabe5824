// Spreads the tasks of one op over a fixed set of threads, the caller's included.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

namespace kernels::cpu {
// Each thread starts on its own stretch of a run's tasks, in order, and then helps with the others'. A run ends with
// its last task, so a slow core or a descheduled thread holds up no more than the task that it has. Workers spin
// between the ops of a pass and sleep soon after.
class ThreadPool {
 public:
  // Longer than the gap between two ops, and about what a few wake-ups cost.
  static constexpr std::chrono::microseconds usual_spin{200};

  // Throws std::system_error if the system has no room for the threads.
  explicit ThreadPool(std::size_t threads, std::chrono::microseconds spin = usual_spin);
  ~ThreadPool() { stop(); }

  [[nodiscard]] std::size_t size() const { return shares_.size(); }

  // The runs that were shared among the threads. Each ends in a barrier.
  struct Counts {
    std::size_t barriers = 0;
    std::size_t short_of_tasks = 0;  // Those that had fewer tasks than threads.
  };
  [[nodiscard]] Counts counts() const { return counts_; }

  // Calls `task(index)` for each index below `count`. If any throws, so does this, once no task is running.
  template <class Task>
  void run(std::size_t count, const Task& task) {
    run(count, &task, [](const void* context, std::size_t index) { (*static_cast<const Task*>(context))(index); });
  }

  // The same for many small tasks, each of which touches about `floats_each` values.
  template <class Task>
  void run_batched(std::size_t count, std::size_t floats_each, const Task& task) {
    const std::size_t batches = std::min(std::max<std::size_t>(count * floats_each / floats_worth_a_task, 1), count);
    run(batches, [&](std::size_t batch) {
      for (std::size_t i = count * batch / batches; i < count * (batch + 1) / batches; ++i) task(i);
    });
  }

 private:
  using Call = void (*)(const void* context, std::size_t index);
  static constexpr std::size_t floats_worth_a_task = 16384;

  struct Stretch {
    std::uint32_t next = 0;
    std::uint32_t end = 0;
  };
  struct alignas(64) Share {
    std::atomic<Stretch> unclaimed;
  };

  void run(std::size_t count, const void* context, Call call);
  void take_tasks(std::size_t thread);
  void call_or_note_failure(std::size_t index);
  void work(std::size_t thread);
  void stop();

  const std::chrono::microseconds spin_;
  Counts counts_;

  // Stable while any task is unfinished, so a thread may read them once it has claimed one.
  const void* context_ = nullptr;
  Call call_ = nullptr;
  std::vector<Share> shares_;  // One for each thread.

  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;  // Written by the task that set `has_failed_`.

  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) std::atomic<int> runs_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> workers_;
};
}  // namespace kernels::cpu
