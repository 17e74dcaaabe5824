// What all the jobs of one engine share.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "engine/cache/prefix_cache.h"
#include "engine/cache/state_store.h"
#include "engine/decode/draft_depth.h"
#include "engine/model/forward.h"
#include "engine/model/model.h"

namespace engine {
// Belongs to the engine's thread, except for the model, which never changes, and the cache, which has its own lock.
struct Runtime {
  Runtime(const EngineOptions& engine_options, std::unique_ptr<kernels::Kernels> back_end);

  // Widens the default memory limit to suit this prompt.
  void make_room_for(const Prompt& prompt);

  const EngineOptions options;
  const Model model;
  const std::unique_ptr<kernels::Kernels> kernels;
  const Network network;
  StateMemory memory;
  PrefixCache cache;
  std::size_t cache_bytes;
  std::optional<StateStore> store;
  DraftDepth draft_depth;
};
}  // namespace engine
