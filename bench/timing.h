// Wall-clock times, and how a set of them is reported.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/stopwatch.h"

namespace bench {
[[nodiscard]] double milliseconds_taken(const auto& action) { return 1000 * support::seconds_taken(action); }

[[nodiscard]] inline std::string spread(std::vector<double> milliseconds) {
  if (milliseconds.empty()) return "no samples";
  std::ranges::sort(milliseconds);
  return fmt::format("median {:.3f} ms, 95th percentile {:.3f} ms", milliseconds[milliseconds.size() / 2],
                     milliseconds[milliseconds.size() * 95 / 100]);
}
}  // namespace bench
