// Waiting for a mutex that is held for long, by a thread that may be told to stop.
#pragma once

#include <chrono>
#include <mutex>
#include <stop_token>
#include <thread>

namespace support {
// The result owns nothing if the wait was given up.
[[nodiscard]] inline std::unique_lock<std::mutex> take_turn(std::mutex& mutex, const std::stop_token& stop) {
  std::unique_lock lock(mutex, std::defer_lock);
  while (!lock.try_lock() && !stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return lock;
}
}  // namespace support
