// A clock that runs only while the calling thread does, so that a busy or sleeping machine uses up no time limit.
#pragma once

#include <chrono>
#include <ctime>

namespace support {
[[nodiscard]] inline std::chrono::nanoseconds thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}
}  // namespace support
