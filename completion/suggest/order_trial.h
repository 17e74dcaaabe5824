// Finds the form of prompt that a model completes best, on a few built-in holes.
#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "completion/options.h"
#include "engine/engine.h"

namespace completion {
struct OrderScore {
  Order order;
  std::size_t right = 0;  // Holes whose line the model wrote exactly.
};

[[nodiscard]] std::size_t trial_holes();

// In the order of preference, which is `tail` first where the model has it.
[[nodiscard]] std::vector<Order> supported_orders(const engine::Engine& engine);

// A score for each supported order. Blocks while the model reads a few thousand tokens, and gives way to typing.
// Gives nothing if it is stopped. Throws support::Error if the engine fails.
[[nodiscard]] std::optional<std::vector<OrderScore>> try_orders(engine::Engine& engine, const std::stop_token& stop);

// The first order that is within one hole of the best score, since one hole is chance.
[[nodiscard]] Order best_order(const std::vector<OrderScore>& scores);
}  // namespace completion
