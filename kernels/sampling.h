// How a token is picked from a row of logits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace kernels {
// Tokens less likely than e^-25 times the best hold under a millionth together, and are left out of every sum.
inline constexpr float negligible_logit = -25;

struct Penalty {
  std::int32_t token;
  float factor;  // Divides a positive logit, and multiplies a negative one.
  float offset;  // Is taken off after that.

  [[nodiscard]] constexpr float applied_to(float logit) const {
    return (logit > 0 ? logit / factor : logit * factor) - offset;
  }
};

// The penalties and the mask, then temperature, min-p, top-k and top-p. Of two equal logits the lower token comes
// first.
struct SamplingRule {
  std::span<const std::int32_t> banned;
  std::span<const std::int32_t> allowed;  // Ascending. Unless it is empty, it holds the only candidates.
  float temperature = 0;                  // 0 is greedy.
  float top_p = 1;
  std::size_t top_k = std::numeric_limits<std::size_t>::max();
  std::span<const double> draws;  // With a temperature: a number from 0 to 1 for each row.
  float min_p = 0;
  std::span<const Penalty> penalties;  // No token has two.

  // The least that a candidate's logit may be, less the best one's and over the temperature.
  [[nodiscard]] float least_logit() const;
};

struct Pick {
  std::int32_t token = 0;
  float log_probability = 0;  // Among the candidates, before the temperature. Not finite if a logit is not a number.
};

// On the host. It overwrites the logits.
[[nodiscard]] Pick pick_token(std::span<float> logits, const SamplingRule& rule, std::size_t row);
}  // namespace kernels
