// Shares out main memory for a model that runs on the CPU. It is arithmetic on the model's header.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "engine/placement/demand.h"
#include "engine/placement/plan.h"
#include "support/os/hardware.h"

namespace engine {
// Weights are mapped from the file, so the system can drop them and read them again. Only experts bear that, since a
// token needs few of them.
struct HostPlan {
  MemoryFit fit;
  std::size_t context_tokens = 0;  // The cache holds two such texts, since one is warmed beside the other.
  std::size_t weight_bytes = 0;    // Without an embedding table that is only looked up.
  WorkingMemory work;
  std::size_t other_bytes = 0;  // Left for the rest of the program.
  bool repacks = true;          // A ulimit would count the repacked weights beside the mapped ones.
};

// `memory` is as measured with the model mapped and the threads started. Throws TooLittleMemory.
[[nodiscard]] HostPlan plan_host(const Hyperparameters& shape, const Weights& weights, const StateLayout& layout,
                                 std::size_t threads, const support::Memory& memory);

// Of the weights that a GPU leaves to the CPU: what main memory has no room for.
[[nodiscard]] std::size_t paged_beside(const Plan& gpu, const Weights& weights, const support::Memory& memory);

// For people, as names and values.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> explain(const HostPlan& plan);
}  // namespace engine
