#include "support/os/system.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <latch>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace support {
namespace {
constexpr std::size_t block_bytes = 1 << 16, blocks = 64, threads = 8;

// Threads take turns to build something large, and keep only its end. Gives the heaps' size, in such things.
std::size_t room_kept_after_turns() {
  std::mutex turn;
  std::latch done(threads);
  std::vector<std::string> kept;
  std::vector<std::jthread> builders(threads);
  for (std::jthread& builder : builders) {
    builder = std::jthread([&] {
      {
        const std::scoped_lock lock(turn);
        std::vector<std::string> large(blocks, std::string(block_bytes, 'x'));
        kept.push_back(std::move(large.back()));
      }
      done.arrive_and_wait();
    });
  }
  builders.clear();
  return mallinfo2().arena / (blocks * block_bytes);
}

TEST(SharedHeaps, WhatOneThreadFreedServesTheNext) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which has had no second thread.
  EXPECT_EXIT((share_heaps(), _exit(room_kept_after_turns() <= 2 ? 0 : 1)), testing::ExitedWithCode(0), "");
}
}  // namespace
}  // namespace support
