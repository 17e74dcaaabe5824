#include "engine/decode/sampler.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace engine {
Sampler::Sampler(const Tokenizer& tokenizer, const Job& job)
    : tokenizer_(tokenizer), sampling_(job.sampling), banned_(job.banned_tokens), unhealed_(job.healing) {
  banned_.insert(banned_.end(), tokenizer.unused_tokens().begin(), tokenizer.unused_tokens().end());
  std::ranges::sort(banned_);
  find_tokens_that_heal();
}

std::span<const kernels::Pick> Sampler::pick(kernels::Kernels& kernels, kernels::Rows logits) {
  draws_.clear();
  for (std::uint64_t n = accepted_; n < accepted_ + logits.count; ++n) {
    draws_.push_back(static_cast<double>(XXH3_64bits_withSeed(&n, sizeof n, sampling_.seed) >> 11) * 0x1p-53);
  }
  picks_.resize(logits.count);
  kernels.sample(picks_, logits.columns(0, tokenizer_.size()),
                 {.banned = banned_,
                  .allowed = allowed_,
                  .temperature = sampling_.temperature,
                  .top_p = sampling_.top_p,
                  .top_k = sampling_.top_k.value_or(tokenizer_.size()),
                  .draws = draws_});
  return picks_;
}

void Sampler::accept(const kernels::Pick& pick) {
  if (!std::isfinite(pick.log_probability)) {
    throw support::Error("the model's output is not a number, so its weights are damaged", "fetch the model again");
  }
  unhealed_.erase(0, tokenizer_.bytes(pick.token).size());
  ++accepted_;
  find_tokens_that_heal();
}

void Sampler::find_tokens_that_heal() {
  allowed_.clear();
  if (!healing()) return;
  allowed_ = tokenizer_.tokens_agreeing_with(unhealed_);
  std::erase_if(allowed_, [this](TokenId token) { return std::ranges::binary_search(banned_, token); });
  std::ranges::sort(allowed_);
  if (allowed_.empty()) unhealed_.clear();  // The vocabulary cannot spell these bytes.
}
}  // namespace engine
