#include "engine/sampling.h"

#include <string>

#include "engine/gguf/gguf.h"
#include "support/error.h"

namespace engine {
namespace {
template <class T>
std::optional<T> advice(const Gguf& file, const std::string& name, double least, double most) try {
  const std::optional<double> value = file.number("general.sampling." + name);
  return value && *value >= least && *value <= most ? std::optional(static_cast<T>(*value)) : std::nullopt;
} catch (const support::Error&) {
  return std::nullopt;
}
}  // namespace

Sampling SamplingChoices::over(Sampling defaults) const {
  constexpr float coldest = 1e-4F;  // Below it, dividing the logits could overflow.
  Sampling chosen{.temperature = temperature.value_or(defaults.temperature),
                  .top_p = top_p.value_or(defaults.top_p),
                  .top_k = top_k ? top_k : defaults.top_k,
                  .seed = defaults.seed,
                  .min_p = min_p.value_or(defaults.min_p),
                  .presence_penalty = presence_penalty.value_or(defaults.presence_penalty),
                  .frequency_penalty = frequency_penalty.value_or(defaults.frequency_penalty),
                  .repetition_penalty = repetition_penalty.value_or(defaults.repetition_penalty)};
  if (chosen.top_k == 0U) chosen.top_k.reset();
  if (chosen.temperature < coldest || chosen.top_p == 0) chosen.temperature = 0;
  return chosen;
}

SamplingChoices advised_sampling(const Gguf& file) {
  return {.temperature = advice<float>(file, "temp", 0, 2),
          .top_p = advice<float>(file, "top_p", 0, 1),
          .top_k = advice<std::size_t>(file, "top_k", 0, INT32_MAX),
          .min_p = advice<float>(file, "min_p", 0, 1),
          .repetition_penalty = advice<float>(file, "penalty_repeat", 0.5, 2)};
}
}  // namespace engine
