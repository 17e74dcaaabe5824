#include "engine/decode/draft_depth.h"

#include <algorithm>
#include <cmath>

namespace engine {
namespace {
constexpr std::size_t kRoundsPerTrial = 12;
constexpr double kMemory = 0.97;  // Of the counts, for each round that drafts.
constexpr double kLargestCostStep = 0.2;
}  // namespace

std::size_t DraftDepth::choose() {
  const double p = accepted_ / judged_;
  std::size_t best = 0;
  double best_rate = 1;
  double tokens = 1;
  for (std::size_t depth = 1; depth <= kDeepest; ++depth) {
    tokens += std::pow(p, depth);
    const double rate = tokens / (1 + static_cast<double>(depth) * draft_cost_);
    if (rate <= best_rate) break;
    best = depth;
    best_rate = rate;
  }
  if (++rounds_ % kRoundsPerTrial != 0) return best;
  return best == 0 ? 1 : best - 1;
}

void DraftDepth::record(const Round& round, const std::optional<Round>& previous) {
  if (round.drafted > 0) {
    // Drafts after the first wrong one were never put to the test.
    accepted_ = accepted_ * kMemory + static_cast<double>(round.accepted);
    judged_ = judged_ * kMemory + static_cast<double>(std::min(round.accepted + 1, round.drafted));
  }
  if (!previous || previous->drafted == round.drafted) return;
  const auto [shallow, deep] = std::ranges::minmax(round, *previous, {}, &Round::drafted);
  const auto cost = [this](const Round& r) { return 1 + static_cast<double>(r.drafted) * draft_cost_; };
  const double surprise = (deep.seconds / shallow.seconds) / (cost(deep) / cost(shallow)) - 1;
  draft_cost_ =
      std::clamp(draft_cost_ * (1 + std::clamp(2 * surprise, -kLargestCostStep, kLargestCostStep)), 0.02, 1.0);
}
}  // namespace engine
