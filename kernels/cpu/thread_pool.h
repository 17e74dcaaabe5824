// Spreads the tasks of one op over a fixed set of threads, the caller's included.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

namespace kernels::cpu {
// Threads take tasks as they come free, and a run ends with its last task, so a slow or descheduled thread holds up
// no more than the task that it has. Workers spin between the ops of a pass and sleep soon after.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads);
  ~ThreadPool();

  [[nodiscard]] std::size_t size() const { return workers_.size() + 1; }

  // Calls `task(index)` for each index below `count`, starting them in order. Tasks must not throw.
  template <class Task>
  void run(std::size_t count, const Task& task) {
    run(count, &task, [](const void* context, std::size_t index) { (*static_cast<const Task*>(context))(index); });
  }

  // The same for many small tasks, each of which touches about `floats_each` values.
  template <class Task>
  void run_batched(std::size_t count, std::size_t floats_each, const Task& task) {
    const std::size_t batch = kFloatsWorthATask / std::max<std::size_t>(floats_each, 1) + 1;
    run((count + batch - 1) / batch, [&](std::size_t index) {
      for (std::size_t i = index * batch; i < std::min(count, (index + 1) * batch); ++i) task(i);
    });
  }

 private:
  using Call = void (*)(const void* context, std::size_t index);
  static constexpr std::size_t kFloatsWorthATask = 16384;

  void run(std::size_t count, const void* context, Call call);
  void take_tasks();
  void work();

  // Stable while any task is unfinished, so a thread may read them once it has claimed one.
  const void* context_ = nullptr;
  Call call_ = nullptr;
  std::size_t count_ = 0;

  alignas(64) std::atomic<std::size_t> unclaimed_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) std::atomic<int> runs_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> workers_;
};
}  // namespace kernels::cpu
