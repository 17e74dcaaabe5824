// Picks the next token from logits, within what a job allows.
#pragma once

#include <random>
#include <span>
#include <string>
#include <vector>

#include "engine/job.h"
#include "engine/tokenizer/tokenizer.h"

namespace engine {
// It draws one random number for each token, so a seed gives the same text with drafting and without.
class Sampler {
 public:
  Sampler(const Tokenizer& tokenizer, const Job& job);

  // Temperature, then top-k, then top-p. Throws support::Error if the logits are not numbers.
  [[nodiscard]] TokenId next(std::span<const float> logits);
  // Whether the output has yet to spell out the bytes that were taken off the prompt.
  [[nodiscard]] bool healing() const { return !unhealed_.empty(); }

 private:
  void restrict_to_healing();
  [[nodiscard]] TokenId draw(float largest);

  const Tokenizer& tokenizer_;
  const Sampling sampling_;
  const std::vector<TokenId> banned_;
  std::string unhealed_;
  std::mt19937_64 random_;
  std::vector<float> allowed_;  // The logits, with minus infinity for what may not be picked.
};

// The first of the largest.
[[nodiscard]] TokenId most_likely(std::span<const float> logits);
}  // namespace engine
