#include "kernels/cpu/thread_pool.h"

#include <hwy/cache_control.h>

#include <chrono>

namespace kernels::cpu {
namespace {
// Longer than the gap between two ops, and about what a few wake-ups cost.
constexpr std::chrono::microseconds kSpinTime{200};

// False if `done` stayed false for the whole spin time.
bool spin_until(const auto& done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 32; ++i) {
      if (done()) return true;
      hwy::Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}
}  // namespace

ThreadPool::ThreadPool(std::size_t threads) {
  while (size() < threads) workers_.emplace_back([this] { work(); });
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++runs_;
  runs_.notify_all();
}

void ThreadPool::run(std::size_t count, const void* context, Call call) {
  if (count <= 1 || workers_.empty()) {
    for (std::size_t index = 0; index < count; ++index) call(context, index);
    return;
  }
  context_ = context;
  call_ = call;
  count_ = count;
  unfinished_ = static_cast<int>(count);
  unclaimed_ = count;
  ++runs_;
  if (sleepers_ > 0) runs_.notify_all();
  take_tasks();
  if (spin_until([this] { return unfinished_ == 0; })) return;
  // On a busy machine the straggler may be waiting for this very core.
  for (int left = unfinished_; left > 0; left = unfinished_) unfinished_.wait(left);
}

void ThreadPool::take_tasks() {
  for (std::size_t left = unclaimed_; left > 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    call_(context_, count_ - left);
    if (--unfinished_ == 0) unfinished_.notify_one();
    left = unclaimed_;
  }
}

void ThreadPool::work() {
  for (int seen = runs_; !stopping_; seen = runs_) {
    take_tasks();
    if (spin_until([&] { return runs_ != seen; })) continue;
    ++sleepers_;
    runs_.wait(seen);
    --sleepers_;
  }
}
}  // namespace kernels::cpu
