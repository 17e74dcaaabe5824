#include "kernels/routing.h"

#include <algorithm>
#include <cmath>

namespace kernels {
void choose_experts(std::span<Route> routes, std::span<const float> scores) {
  for (std::size_t expert = 0; expert < scores.size(); ++expert) {
    std::size_t place = std::min(expert, routes.size());
    for (; place > 0 && scores[expert] > routes[place - 1].weight; --place) {
      if (place < routes.size()) routes[place] = routes[place - 1];
    }
    if (place < routes.size()) routes[place] = {expert, scores[expert]};
  }
  const float best = routes.front().weight;
  float total = 0;
  for (const float score : scores) total += score * 0;  // A NaN loses every comparison above.
  for (Route& route : routes) {
    route.weight = std::exp(route.weight - best);
    total += route.weight;
  }
  for (Route& route : routes) route.weight /= total;
}
}  // namespace kernels
