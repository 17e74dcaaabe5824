#include "engine/model/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace engine {
std::vector<double> Rope::frequencies() const {
  const auto values = static_cast<double>(size);
  std::vector<double> result(size / 2);
  for (std::size_t j = 0; j < result.size(); ++j) result[j] = std::pow(base, -2.0 * static_cast<double>(j) / values);
  if (!yarn) return result;

  const auto pair_that_turns = [&](double times) {
    const double wavelength = static_cast<double>(yarn->original_context) / times;
    return values / 2 * std::log(wavelength / (2 * std::numbers::pi)) / std::log(base);
  };
  // The rounding and the bounds are those of the reference implementation, which models were tuned with.
  const double first = std::max(std::floor(pair_that_turns(yarn->beta_fast)), 0.0);
  const double last = std::min(std::ceil(pair_that_turns(yarn->beta_slow)), values - 1);
  for (std::size_t j = 0; j < result.size(); ++j) {
    const double slowed = std::clamp((static_cast<double>(j) - first) / std::max(last - first, 0.001), 0.0, 1.0);
    result[j] *= std::lerp(1.0, 1 / yarn->factor, slowed);
  }
  return result;
}
}  // namespace engine
