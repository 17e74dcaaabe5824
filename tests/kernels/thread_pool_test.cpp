// The pool runs every task exactly once, whether its workers are spinning, asleep or more than the cores.
#include "kernels/cpu/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>

namespace kernels::cpu {
namespace {
TEST(ThreadPool, RunsEveryTaskOnce) {
  for (const std::size_t threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (std::size_t round = 0; round < 2000; ++round) {
      if (round % 200 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      std::vector<int> calls(round % 37);
      pool.run(calls.size(), [&](std::size_t index) { ++calls[index]; });
      pool.run_batched(calls.size(), 5000, [&](std::size_t index) { ++calls[index]; });
      ASSERT_EQ(calls, std::vector<int>(calls.size(), 2));
    }
  }
}
}  // namespace
}  // namespace kernels::cpu
