// How a token is picked from a row of logits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace kernels {
// Tokens less likely than e^-25 times the best hold under a millionth together, and are left out of every sum.
inline constexpr float negligible_logit = -25;

// The mask, then temperature, then top-k, then top-p. Of two equal logits the lower token comes first.
struct SamplingRule {
  std::span<const std::int32_t> banned;
  std::span<const std::int32_t> allowed;  // Ascending. Unless it is empty, it holds the only candidates.
  float temperature = 0;                  // 0 is greedy.
  float top_p = 1;
  std::size_t top_k = std::numeric_limits<std::size_t>::max();
  std::span<const double> draws;  // With a temperature: a number from 0 to 1 for each row.
};

struct Pick {
  std::int32_t token = 0;
  float log_probability = 0;  // Among the candidates, before the temperature. Not finite if a logit is not a number.
};

// On the host. It overwrites the logits.
[[nodiscard]] Pick pick_token(std::span<float> logits, const SamplingRule& rule, std::size_t row);
}  // namespace kernels
