#include "kernels/cpu/thread_pool.h"

#include <hwy/cache_control.h>

#include <chrono>
#include <utility>

namespace kernels::cpu {
namespace {
// False if `done` stayed false for the whole spin time.
bool spin_until(std::chrono::microseconds spin_time, const auto& done) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int i = 0; i < 32; ++i) {
      if (done()) return true;
      hwy::Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}
}  // namespace

ThreadPool::ThreadPool(std::size_t threads, std::chrono::microseconds spin)
    : spin_(spin), shares_(std::max<std::size_t>(threads, 1)) {
  try {
    for (std::size_t thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { work(thread); });
  } catch (...) {
    stop();  // Those that did start are about to be joined.
    throw;
  }
}

void ThreadPool::stop() {
  stopping_ = true;
  ++runs_;
  runs_.notify_all();
}

void ThreadPool::run(std::size_t count, const void* context, Call call) {
  if (count <= 1 || workers_.empty()) {
    for (std::size_t index = 0; index < count; ++index) call(context, index);
    return;
  }
  ++counts_.barriers;
  if (count < size()) ++counts_.short_of_tasks;
  context_ = context;
  call_ = call;
  unfinished_ = static_cast<int>(count);
  const auto start = [&](std::size_t thread) { return static_cast<std::uint32_t>(count * thread / size()); };
  for (std::size_t thread = 0; thread < size(); ++thread) {
    shares_[thread].unclaimed.store({start(thread), start(thread + 1)}, std::memory_order_release);
  }
  ++runs_;
  if (sleepers_ > 0) runs_.notify_all();
  take_tasks(0);
  if (!spin_until(usual_spin, [this] { return unfinished_ == 0; })) {
    // On a busy machine the straggler may be waiting for this very core.
    for (int left = unfinished_; left > 0; left = unfinished_) unfinished_.wait(left);
  }
  if (!has_failed_) return;
  has_failed_ = false;
  std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::call_or_note_failure(std::size_t index) {
  try {
    call_(context_, index);
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void ThreadPool::take_tasks(std::size_t thread) {
  for (std::size_t turn = 0; turn < size(); ++turn) {
    std::atomic<Stretch>& unclaimed = shares_[(thread + turn) % size()].unclaimed;
    int finished = 0;
    for (Stretch left = unclaimed; left.next < left.end;) {
      if (!unclaimed.compare_exchange_weak(left, {left.next + 1, left.end})) continue;
      call_or_note_failure(left.next++);
      ++finished;
    }
    if (finished > 0 && unfinished_.fetch_sub(finished) == finished) unfinished_.notify_one();
  }
}

void ThreadPool::work(std::size_t thread) {
  for (int seen = runs_; !stopping_; seen = runs_) {
    take_tasks(thread);
    if (spin_until(spin_, [&] { return runs_ != seen; })) continue;
    ++sleepers_;
    runs_.wait(seen);
    --sleepers_;
  }
}
}  // namespace kernels::cpu
