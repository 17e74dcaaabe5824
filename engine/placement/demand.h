// How much memory a model's jobs take, apart from the weights. It is the same sum for a GPU and for main memory.
#pragma once

#include <cstddef>

#include "engine/model/state_layout.h"

namespace engine {
// A model that cannot have this context does not run.
inline constexpr std::size_t least_context_tokens = 2048;
// Room for what is generated, beyond a prompt.
inline constexpr std::size_t output_tokens = 2048;
inline constexpr std::size_t most_log_rows = 192;

[[nodiscard]] std::size_t kv_bytes(const StateLayout& layout, std::size_t tokens);
// The snapshots and log rows with which typing stays cheap.
[[nodiscard]] std::size_t recurrent_bytes(const StateLayout& layout);
// The tokens whose KV fits into `state_bytes` beside those.
[[nodiscard]] std::size_t tokens_held(const StateLayout& layout, std::size_t state_bytes);

struct WorkingMemory {
  std::size_t pass_bytes = 0;     // Activations, and what a running job holds beyond the prefix cache's limit.
  std::size_t scratch_bytes = 0;  // Of one op.
};
[[nodiscard]] WorkingMemory working_memory(const Hyperparameters& shape, const Weights& weights,
                                           const StateLayout& layout, std::size_t chunk_rows);
}  // namespace engine
