// Means and shares with their 95% confidence intervals.
#pragma once

#include <cstddef>
#include <span>

namespace completion::quality {
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Wilson's interval. `count` is at least 1.
[[nodiscard]] Estimate share_of(std::size_t hits, std::size_t count);
// Student's interval. With a single sample it is infinite.
[[nodiscard]] Estimate mean_of(std::span<const double> samples);
// Of `first[i] - second[i]`, which is far tighter than two separate intervals.
[[nodiscard]] Estimate paired_difference(std::span<const double> first, std::span<const double> second);

struct Ratio {
  double part = 0;
  double whole = 0;
};

// The sum of the parts over the sum of the wholes, or 0 if there is no whole. The interval is a seeded bootstrap's.
[[nodiscard]] Estimate pooled_ratio(std::span<const Ratio> samples);
}  // namespace completion::quality
