// Turns a router's scores into a token's experts and their weights.
#pragma once

#include <cstddef>
#include <span>

namespace kernels {
struct Route {
  std::size_t expert;
  float weight;
};

// Fills `routes` with the best experts, best first; of two equal scores the lower index wins. Weights sum to 1.
void choose_experts(std::span<Route> routes, std::span<const float> scores);
}  // namespace kernels
