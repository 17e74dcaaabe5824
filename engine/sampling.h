// How a job's tokens are drawn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace engine {
// The penalties come first, then the temperature, `min_p`, `top_k` and `top_p`.
struct Sampling {
  float temperature = 0;  // 0 is greedy.
  float top_p = 1;
  std::optional<std::size_t> top_k;
  std::uint64_t seed = 0;
  float min_p = 0;  // A token must be at least this share as likely as the best.
  // Taken from the logit of a token that the output holds: the first once, the second for each time.
  float presence_penalty = 0;
  float frequency_penalty = 0;
  // Divides a positive logit and multiplies a negative one, if the output or the end of the prompt holds the token.
  float repetition_penalty = 1;
};

// What a client or a model's file says about sampling, which may be nothing.
struct SamplingChoices {
  std::optional<float> temperature;
  std::optional<float> top_p;
  std::optional<std::size_t> top_k;  // 0 is all tokens.
  std::optional<float> min_p;
  std::optional<float> presence_penalty;
  std::optional<float> frequency_penalty;
  std::optional<float> repetition_penalty;

  [[nodiscard]] Sampling over(Sampling defaults) const;
};

class Gguf;
// From the keys `general.sampling.*`. A value that makes no sense counts as absent, since the model runs without it.
[[nodiscard]] SamplingChoices advised_sampling(const Gguf& file);
}  // namespace engine
