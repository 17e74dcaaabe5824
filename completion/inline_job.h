// The engine's job for one suggestion.
#pragma once

#include <functional>

#include "completion/options.h"
#include "completion/prompt/chain.h"
#include "completion/suggestion.h"
#include "engine/engine.h"

namespace completion {
// Decodes greedily until the suggestion is whole, and trims it. `reply` runs on the engine's thread, as `on_done`.
[[nodiscard]] engine::Job inline_job(const engine::Engine& engine, const Format& format, const Options& options,
                                     const Spot& spot, engine::Prompt prompt, std::string healing,
                                     std::function<void(Answer)> reply);

// Throws support::Error unless `offset` lies in the text. Inside a character, it means that character's start.
[[nodiscard]] Spot spot_in(const Document& document, std::string name, std::size_t offset);
}  // namespace completion
