// What all the jobs of one engine share.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "engine/cache/prefix_cache.h"
#include "engine/cache/state_store.h"
#include "engine/decode/copy_width.h"
#include "engine/decode/draft_depth.h"
#include "engine/model/forward.h"
#include "engine/placement/device.h"

namespace engine {
// Belongs to the engine's thread, except for the model, which never changes, and the cache, which has its own lock.
struct Runtime {
  Runtime(const EngineOptions& engine_options, const Model& loaded_model, Device device);

  // Widens the default memory limit to suit this job's prompt, and that of the project before it. The cache is told
  // which prompts to hold on to.
  void make_room_for(const Job& job);
  // Passes are used again, so that a key allocates nothing.
  [[nodiscard]] std::shared_ptr<Pass> lease_pass();
  // Says whether there was any to free.
  bool free_some_memory();

  const EngineOptions options;
  const Model& model;
  const std::unique_ptr<kernels::Kernels> kernels;
  const Network network;
  StateMemory memory;
  PrefixCache cache;
  const std::size_t context_tokens;    // What the model was trained for, or memory holds.
  const std::size_t most_cache_bytes;  // What the plan has room for.
  const bool on_gpu;
  const bool cache_grows;  // Not on a GPU, where its memory is taken anyway.
  std::size_t cache_bytes;
  std::vector<Prompt> project_prompts;                 // The latest of each of the last two projects, the older first.
  std::vector<std::vector<TokenId>> expected_prompts;  // The latest since the user last typed, the oldest first.
  std::optional<StateStore> store;
  Draft draft = options.draft;  // A benchmark changes it between jobs.
  DraftDepth draft_depth;
  CopyWidth copy_width;
  std::vector<std::unique_ptr<Pass>> idle_passes;
  std::optional<Steps> repacking;  // Until it is done.
};
}  // namespace engine
