#include "engine/decode/copy_width.h"

#include <algorithm>
#include <cmath>

namespace engine {
namespace {
constexpr double bulk_exponent = 0.87;
// A narrower round's time is mostly its first row's, and says little of the others.
constexpr std::size_t least_measured = 4;
// One round moves the estimate part of the way, and no more than so far, since it may have been held up.
constexpr double learning_rate = 0.4;
constexpr double largest_surprise = 4;
constexpr double least_cost = 0.005;
}  // namespace

double CopyWidth::plain_steps(std::size_t drafts) const { return 1 + cost_ * std::pow(drafts, bulk_exponent); }

CopyWidth::Choice CopyWidth::choose(std::span<const double> chances) const {
  Choice best;
  double tokens = 1;
  for (std::size_t drafts = 1; drafts <= chances.size(); ++drafts) {
    tokens += chances[drafts - 1];
    if (const double rate = tokens / plain_steps(drafts); rate > best.rate) best = {drafts, rate};
  }
  return best;
}

void CopyWidth::record(std::size_t drafts, double steps) {
  if (drafts < least_measured) return;
  const double surprise = std::clamp((steps - 1) / (plain_steps(drafts) - 1), 1 / largest_surprise, largest_surprise);
  // At a cost of 1 a sure copy still pays, so the estimate can always come down again.
  cost_ = std::clamp(cost_ * std::pow(surprise, learning_rate), least_cost, 1.0);
}
}  // namespace engine
