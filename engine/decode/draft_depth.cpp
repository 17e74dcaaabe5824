#include "engine/decode/draft_depth.h"

#include <algorithm>
#include <cmath>

namespace engine {
namespace {
// Without evidence, half of the drafts are taken to be right. That calls for one draft, which can lose little. Evidence
// fades with every round, so drafting that has been given up is tried again.
constexpr double prior_accepted = 1;
constexpr double prior_judged = 2;
constexpr double evidence_kept = 0.99;

// In plain steps: what each round sets aside for trials, and the least that one is charged.
constexpr double trial_budget = 0.005;
constexpr double least_trial_loss = 0.06;
// The cost is the mean of about so many comparisons.
constexpr double cost_memory = 12;
}  // namespace

double DraftDepth::rate_at(std::size_t depth) const {
  const double acceptance = (accepted_ + prior_accepted) / (judged_ + prior_judged);
  double tokens = 0;
  for (std::size_t i = 0; i <= depth; ++i) tokens += std::pow(acceptance, i);
  return tokens / plain_steps(depth);
}

std::size_t DraftDepth::best_depth() const {
  std::size_t best = 0;
  while (best < deepest && rate_at(best + 1) > rate_at(best)) ++best;
  return best;
}

std::size_t DraftDepth::choose() {
  const std::size_t best = best_depth();
  if (rounds_ < first_trial) return best;
  const bool goes_deeper = best == 0 || (best < deepest && rate_at(best + 1) > rate_at(best - 1));
  const std::size_t trial = goes_deeper ? best + 1 : best - 1;
  const double loss = std::max(plain_steps(trial) * (1 - rate_at(trial) / rate_at(best)), least_trial_loss);
  trial_credit_ += trial_budget;
  if (rounds_ > first_trial && trial_credit_ < loss) return best;
  trial_credit_ = 0;
  return trial;
}

void DraftDepth::record(const Round& round, const std::optional<Round>& previous) {
  // Drafts after the first wrong one were never put to the test.
  accepted_ = accepted_ * evidence_kept + static_cast<double>(round.accepted);
  judged_ = judged_ * evidence_kept + static_cast<double>(std::min(round.accepted + 1, round.drafted));
  if (++rounds_ <= first_trial || !previous || previous->drafted == round.drafted) return;

  const auto [shallow, deep] = std::ranges::minmax(round, *previous, {}, &Round::drafted);
  const double plain_step = shallow.seconds / plain_steps(shallow.drafted);
  const double seen =
      (deep.seconds - shallow.seconds) / plain_step / static_cast<double>(deep.drafted - shallow.drafted);
  // A round may have been held up.
  const double surprise = std::clamp(seen - draft_cost_, -first_cost, first_cost);
  comparisons_ = std::min(comparisons_ + 1, cost_memory);
  draft_cost_ = std::clamp(draft_cost_ + surprise / comparisons_, 0.02, 1.0);
}
}  // namespace engine
