#include "engine/decode/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/error.h"

namespace engine {
namespace {
constexpr float kNever = -std::numeric_limits<float>::infinity();
// Tokens less likely than e^-25 times the best hold under a millionth together, and are not worth sorting.
constexpr float kNegligible = -25;
}  // namespace

TokenId most_likely(std::span<const float> logits) {
  std::size_t best = 0;
  float largest = logits[0];
  for (std::size_t i = 1; i < logits.size(); ++i) {
    if (logits[i] > largest) [[unlikely]] {
      largest = logits[i];
      best = i;
    }
  }
  return static_cast<TokenId>(best);
}

Sampler::Sampler(const Tokenizer& tokenizer, const Job& job)
    : tokenizer_(tokenizer),
      sampling_(job.sampling),
      banned_(job.banned_tokens),
      unhealed_(job.healing),
      random_(job.sampling.seed) {}

TokenId Sampler::next(std::span<const float> logits) {
  allowed_.assign(logits.begin(), logits.begin() + tokenizer_.size());
  for (const TokenId token : tokenizer_.unused_tokens()) allowed_[token] = kNever;
  for (const TokenId token : banned_) allowed_[token] = kNever;
  if (healing()) restrict_to_healing();

  TokenId token = most_likely(allowed_);
  if (!std::isfinite(allowed_[token])) {
    throw support::Error("the model's output is not a number, so its weights are damaged", "fetch the model again");
  }
  if (sampling_.temperature > 0) token = draw(allowed_[token]);
  unhealed_.erase(0, tokenizer_.bytes(token).size());
  return token;
}

void Sampler::restrict_to_healing() {
  std::vector<std::pair<TokenId, float>> kept;
  for (const TokenId token : tokenizer_.tokens_agreeing_with(unhealed_)) {
    if (allowed_[token] != kNever) kept.emplace_back(token, allowed_[token]);
  }
  if (kept.empty()) {  // The vocabulary cannot spell these bytes.
    unhealed_.clear();
    return;
  }
  std::ranges::fill(allowed_, kNever);
  for (const auto& [token, logit] : kept) allowed_[token] = logit;
}

TokenId Sampler::draw(float largest) {
  struct Candidate {
    double weight;
    TokenId token;
  };
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < allowed_.size(); ++i) {
    const float scaled = (allowed_[i] - largest) / sampling_.temperature;
    if (scaled > kNegligible) candidates.push_back({std::exp(scaled), static_cast<TokenId>(i)});
  }
  const std::size_t count = std::clamp<std::size_t>(sampling_.top_k.value_or(candidates.size()), 1, candidates.size());
  std::ranges::partial_sort(candidates, candidates.begin() + count, [](const Candidate& a, const Candidate& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.token < b.token;
  });
  candidates.resize(count);

  for (std::size_t i = 1; i < count; ++i) candidates[i].weight += candidates[i - 1].weight;
  const auto reaching = [&](double weight) {
    return std::ranges::lower_bound(candidates, weight, {}, &Candidate::weight);
  };
  const double nucleus = reaching(std::min(sampling_.top_p, 1.0F) * candidates.back().weight)->weight;
  // Spelled out, because the standard distributions differ from one library to the next.
  const double uniform = static_cast<double>(random_() >> 11) * 0x1p-53;
  return reaching(uniform * nucleus)->token;
}
}  // namespace engine
