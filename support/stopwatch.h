// Times an action by the wall clock.
#pragma once

#include <chrono>

namespace support {
[[nodiscard]] double seconds_taken(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
}  // namespace support
