#include "engine/decode/runtime.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

namespace engine {
namespace {
constexpr std::size_t kLeastCacheBytes = std::size_t{256} << 20;
// Beyond one prompt's own: enough for the two or three places that the user was just at.
constexpr std::size_t kSpareSnapshots = 8;
constexpr std::size_t kLogRows = 192;
}  // namespace

Runtime::Runtime(const EngineOptions& engine_options, std::unique_ptr<kernels::Kernels> back_end)
    : options(engine_options),
      model(options),
      kernels(std::move(back_end)),
      network{model.shape(), model.weights(), *kernels, {model.shape(), model.weights(), *kernels, options.kv}},
      memory(*kernels, network.layout),
      cache(memory),
      cache_bytes(options.cache_bytes.value_or(kLeastCacheBytes)) {
  if (!options.state_folder) return;
  const std::string numerics = fmt::format("{}, KV type {}", kernels->numerics(), static_cast<int>(options.kv));
  store.emplace(*options.state_folder, options.state_folder_bytes,
                XXH3_64bits_withSeed(numerics.data(), numerics.size(), model.fingerprint()), memory);
}

void Runtime::make_room_for(const Prompt& prompt) {
  if (options.cache_bytes) return;
  const StateLayout& layout = network.layout;
  cache_bytes = std::max(cache_bytes, 2 * pages_for(prompt.tokens.size()) * layout.page_bytes +
                                          (prompt.joints.size() + kSpareSnapshots) * layout.snapshot_bytes +
                                          kLogRows * layout.log_row_bytes);
}
}  // namespace engine
