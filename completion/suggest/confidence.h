// Decides, token by token, how far the model is sure enough of an automatic suggestion.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "engine/tokenizer/tokenizer.h"

namespace completion {
// Two things end a suggestion. Its probability must not fall under the threshold. And a wrong token spoils the right
// words before it on its line, which the user could otherwise have accepted, so the further into a line a token stands,
// the surer it must be. What follows the cut comes with the next Tab.
class Confidence {
 public:
  // With a threshold of 0, every token passes.
  explicit Confidence(double threshold) : threshold_(threshold) {}

  [[nodiscard]] bool may_cut() const { return threshold_ > 0; }
  // Of the tokens so far.
  [[nodiscard]] double probability() const { return probability_; }

  // The least probability that a token may have after `written`, which is the suggestion so far.
  [[nodiscard]] double least_for(std::string_view written, std::string_view token) const;
  void add(std::string_view written, std::string_view token, double probability);

 private:
  double threshold_;
  double probability_ = 1;
  double spoiled_bytes_ = 0;  // Expected.
};

// A token may be doubtful only because others begin as it does: `)`, `);` and `))`. This is the size of the longest
// start of it that ends a word and has the probability `least`, those others counted. It is 0 without `logits`.
[[nodiscard]] std::size_t sure_start_of(const engine::Tokenizer& tokenizer, engine::TokenId token, double probability,
                                        std::span<const float> logits, double least);
}  // namespace completion
