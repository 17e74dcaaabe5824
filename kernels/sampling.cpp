#include "kernels/sampling.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/cpu/vector_ops.h"

namespace kernels {
namespace {
std::size_t draw(std::span<const float> logits, float largest, const SamplingRule& rule, double uniform) {
  struct Candidate {
    double weight;
    std::size_t index;
  };
  std::vector<Candidate> candidates;
  const float least = rule.least_logit();
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const float scaled = (logits[i] - largest) / rule.temperature;
    if (scaled >= least) candidates.push_back({std::exp(scaled), i});
  }
  const std::size_t count = std::clamp<std::size_t>(rule.top_k, 1, candidates.size());
  std::ranges::partial_sort(candidates, candidates.begin() + count, [](const Candidate& a, const Candidate& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.index < b.index;
  });
  candidates.resize(count);

  for (std::size_t i = 1; i < count; ++i) candidates[i].weight += candidates[i - 1].weight;
  const auto reaching = [&](double weight) {
    return std::ranges::lower_bound(candidates, weight, {}, &Candidate::weight);
  };
  const double nucleus = reaching(std::min(rule.top_p, 1.0F) * candidates.back().weight)->weight;
  return reaching(uniform * nucleus)->index;
}
}  // namespace

float SamplingRule::least_logit() const { return std::clamp(std::log(min_p), negligible_logit, 0.0F); }

Pick pick_token(std::span<float> logits, const SamplingRule& rule, std::size_t row) {
  for (const Penalty& penalty : rule.penalties) logits[penalty.token] = penalty.applied_to(logits[penalty.token]);
  for (const std::int32_t token : rule.banned) logits[token] = -std::numeric_limits<float>::infinity();
  if (!rule.allowed.empty()) {
    for (std::size_t i = 0; i < rule.allowed.size(); ++i) logits[i] = logits[rule.allowed[i]];
    logits = logits.first(rule.allowed.size());
  }
  std::size_t index = cpu::first_of_the_largest(logits);
  const float largest = logits[index];
  const double total = cpu::sum_of_exponentials(logits, largest, negligible_logit);
  if (rule.temperature > 0 && std::isfinite(total)) index = draw(logits, largest, rule, rule.draws[row]);
  return {rule.allowed.empty() ? static_cast<std::int32_t>(index) : rule.allowed[index],
          logits[index] - largest - static_cast<float>(std::log(total))};
}
}  // namespace kernels
