#include "completion/quality/estimate.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

namespace completion::quality {
Estimate share_of(std::size_t hits, std::size_t count) {
  constexpr double z = 1.959964;
  const auto n = static_cast<double>(count);
  const double p = static_cast<double>(hits) / n;
  const double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
  const double margin = z * std::sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n);
  return {p, std::max(0.0, centre - margin), std::min(1.0, centre + margin)};
}

Estimate mean_of(std::span<const double> samples) {
  const auto n = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / n;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  const double margin = samples.size() < 2
                            ? std::numeric_limits<double>::infinity()
                            : quantile(boost::math::students_t(n - 1), 0.975) * std::sqrt(squares / (n - 1) / n);
  return {mean, mean - margin, mean + margin};
}

Estimate paired_difference(std::span<const double> first, std::span<const double> second) {
  std::vector<double> differences(first.size());
  std::ranges::transform(first, second, differences.begin(), std::minus{});
  return mean_of(differences);
}

Estimate pooled_ratio(std::span<const Ratio> samples) {
  constexpr std::size_t resamples = 2000;
  const auto ratio_of = [&](auto pick) {
    Ratio sum;
    for (std::size_t index = 0; index < samples.size(); ++index) {
      const Ratio& sample = samples[pick(index)];
      sum = {sum.part + sample.part, sum.whole + sample.whole};
    }
    return sum.whole > 0 ? sum.part / sum.whole : 0;
  };
  std::mt19937_64 random(samples.size());
  std::vector<double> ratios(resamples);
  for (double& ratio : ratios) ratio = ratio_of([&](std::size_t) { return random() % samples.size(); });
  std::ranges::sort(ratios);
  return {ratio_of(std::identity{}), ratios[resamples / 40], ratios[resamples - 1 - resamples / 40]};
}
}  // namespace completion::quality
