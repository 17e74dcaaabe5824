// The frequencies of rotary position embeddings (RoPE), plain or stretched by YaRN (Peng et al. 2023).
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace engine {
struct Yarn {
  double factor = 1;
  std::size_t original_context = 0;
  // A pair that turns more than `beta_fast` times within the original context keeps its frequency. One that turns less
  // than `beta_slow` times is slowed by `factor`. Those in between are blended.
  double beta_fast = 0;
  double beta_slow = 0;
};

struct Rope {
  std::size_t size = 0;  // How many of a head's values rotate.
  double base = 0;
  double magnitude = 1;  // Multiplies those values, in both queries and keys.
  std::optional<Yarn> yarn;

  // For each pair of values, in radians for each position.
  [[nodiscard]] std::vector<double> frequencies() const;
};
}  // namespace engine
