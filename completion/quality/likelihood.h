// How likely the model finds a text after a prompt.
#pragma once

#include <cstddef>

#include "completion/prompt/tokens.h"
#include "engine/engine.h"

namespace completion::quality {
struct Likelihood {
  double log_probability = 0;
  std::size_t first_choices = 0;  // Tokens that were the likeliest in their place.
};

// Throws support::Error if the engine fails.
[[nodiscard]] Likelihood likelihood_of(engine::Engine& engine, engine::Prompt prompt, const Tokens& text);
}  // namespace completion::quality
