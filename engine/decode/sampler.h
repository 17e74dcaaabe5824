// Picks the next token from logits, within what a job allows.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/job.h"
#include "engine/tokenizer/tokenizer.h"
#include "kernels/kernels.h"

namespace engine {
// The nth token's random number depends on the seed and n alone, so drafting does not change the text.
class Sampler {
 public:
  Sampler(const Tokenizer& tokenizer, const Job& job);

  // A pick for each row, on the assumption that those before it are accepted; with penalties, which depend on those
  // picks, only for the first. While `healing`, there must be one row. It overwrites the logits of the rows that it
  // picks for, and the result lasts until the next call.
  [[nodiscard]] std::span<const kernels::Pick> pick(kernels::Kernels& kernels, kernels::Rows logits);
  // Throws support::Error if the logits were not numbers.
  void accept(const kernels::Pick& pick);

  // Whether the output has yet to spell out the bytes that were taken off the prompt.
  [[nodiscard]] bool healing() const { return !unhealed_.empty(); }
  // While healing, the only candidates for the next token, in ascending order. Otherwise empty.
  [[nodiscard]] std::span<const TokenId> allowed() const { return allowed_; }

 private:
  void find_tokens_that_heal();
  kernels::Penalty& penalty_of(TokenId token);

  const Tokenizer& tokenizer_;
  const Sampling sampling_;
  std::vector<TokenId> banned_;
  std::string unhealed_;
  std::vector<TokenId> allowed_;
  std::size_t accepted_ = 0;
  std::vector<double> draws_;
  std::vector<kernels::Pick> picks_;
  std::vector<kernels::Penalty> penalties_;
  std::set<TokenId> written_;  // Only with penalties.
};
}  // namespace engine
