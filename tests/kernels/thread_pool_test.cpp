// The pool runs every task exactly once, whether its workers are spinning, asleep or more than the cores.
#include "kernels/cpu/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>
#include <new>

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

TEST(ThreadPool, HandsAFailureToTheCallerAndGoesOn) {
  for (const std::size_t threads : {1, 3}) {
    ThreadPool pool(threads);
    for (std::size_t first_to_fail = 0; first_to_fail < 30; ++first_to_fail) {
      const auto fail = [&](std::size_t index) {
        if (index >= first_to_fail) throw std::bad_alloc();
      };
      EXPECT_THROW(pool.run(30, fail), std::bad_alloc);
      std::vector<int> calls(30);
      pool.run(calls.size(), [&](std::size_t index) { ++calls[index]; });
      ASSERT_EQ(calls, std::vector<int>(calls.size(), 1));
    }
  }
}
}  // namespace
}  // namespace kernels::cpu
