#include "engine/decode/drafts.h"

#include <cmath>

namespace engine {
Steps draft_with_mtp(std::span<kernels::Pick>& guesses, double least_chance, TokenId newest, Rows hidden,
                     Sequence& sequence, Pass& pass, const MtpWeights& weights) {
  Batch batch = sequence.view(guesses.size());
  batch.tokens.assign(1, newest);
  double chance = 1;
  for (kernels::Pick& guess : guesses) {
    co_yield pass.draft(batch, hidden);
    hidden = pass.drafted();
    pass.kernels().guess(guess, pass.logits(hidden, rows_for_drafts(weights.head)));
    if (pass.kernels().guesses_at_once()) chance *= std::exp(guess.log_probability);
    if (chance < least_chance) {
      guesses = guesses.first(&guess - guesses.data());
      co_return;
    }
    batch.guesses = {&guess, 1};
    ++batch.first_position;
  }
}
}  // namespace engine
