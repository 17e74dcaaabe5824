#include "engine/decode/sampler.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace engine {
namespace {
// As in llama.cpp. Code has to repeat the names in a whole prompt, so penalising them all does harm.
constexpr std::size_t penalised_prompt_tokens = 64;

bool penalises(const Sampling& sampling) {
  return sampling.presence_penalty != 0 || sampling.frequency_penalty != 0 || sampling.repetition_penalty != 1;
}
}  // namespace

Sampler::Sampler(const Tokenizer& tokenizer, const Job& job)
    : tokenizer_(tokenizer), sampling_(job.sampling), banned_(job.banned_tokens), unhealed_(job.healing) {
  banned_.insert(banned_.end(), tokenizer.unused_tokens().begin(), tokenizer.unused_tokens().end());
  std::ranges::sort(banned_);
  find_tokens_that_heal();
  if (sampling_.repetition_penalty == 1) return;
  const std::span<const TokenId> prompt = job.prompt.tokens;
  for (const TokenId token : prompt.last(std::min(prompt.size(), penalised_prompt_tokens))) penalty_of(token);
}

std::span<const kernels::Pick> Sampler::pick(kernels::Kernels& kernels, kernels::Rows logits) {
  if (penalises(sampling_)) logits = logits.slice(0, 1);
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
                  .draws = draws_,
                  .min_p = sampling_.min_p,
                  .penalties = penalties_});
  return picks_;
}

void Sampler::accept(const kernels::Pick& pick) {
  if (!std::isfinite(pick.log_probability)) {
    throw support::Error("the model's output is not a number, so its weights are damaged", "fetch the model again");
  }
  unhealed_.erase(0, tokenizer_.bytes(pick.token).size());
  ++accepted_;
  find_tokens_that_heal();
  if (!penalises(sampling_)) return;
  const bool is_first = written_.insert(pick.token).second;
  penalty_of(pick.token).offset += sampling_.frequency_penalty + (is_first ? sampling_.presence_penalty : 0);
}

kernels::Penalty& Sampler::penalty_of(TokenId token) {
  const auto known = std::ranges::find(penalties_, token, &kernels::Penalty::token);
  if (known != penalties_.end()) return *known;
  return penalties_.emplace_back(kernels::Penalty{token, sampling_.repetition_penalty, 0});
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
