#include "engine/decode/runtime.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "engine/placement/repacking.h"

namespace engine {
namespace {
constexpr std::size_t least_cache_bytes = std::size_t{256} << 20;
// Beyond one prompt's own: enough for the two or three places that the user was just at.
constexpr std::size_t spare_snapshots = 8;
constexpr std::size_t most_idle_passes = 2;
// Those around one cursor, of one next edit, and of the place last typed at.
constexpr std::size_t most_expected_prompts = 8;

void note_in_project(std::vector<Prompt>& latest, const Prompt& prompt) {
  std::erase_if(latest, [&](const Prompt& known) {
    return known.project.expired() ||
           !(known.project.owner_before(prompt.project) || prompt.project.owner_before(known.project));
  });
  if (latest.size() > 1) latest.erase(latest.begin());
  latest.push_back(prompt);
}

void note_expected(std::vector<std::vector<TokenId>>& latest, const std::vector<TokenId>& tokens) {
  std::erase(latest, tokens);
  if (latest.size() == most_expected_prompts) latest.erase(latest.begin());
  latest.push_back(tokens);
}
}  // namespace

Runtime::Runtime(const EngineOptions& engine_options, const Model& loaded_model, Device device)
    : options(engine_options),
      model(loaded_model),
      kernels(std::move(device.kernels)),
      network{model.shape(), model.weights(), *kernels, {model.shape(), model.weights(), *kernels, options.kv}},
      memory(*kernels, network.layout),
      cache(memory),
      context_tokens(device.context_tokens()),
      most_cache_bytes(device.plan ? device.plan->state_bytes : device.host_plan->fit.cache_bytes),
      on_gpu(device.plan.has_value()),
      cache_grows(!options.cache_bytes && !on_gpu),
      cache_bytes(std::min(options.cache_bytes.value_or(device.plan ? most_cache_bytes : least_cache_bytes),
                           most_cache_bytes)) {
  const auto free_some = [this] { return free_some_memory(); };
  if (device.gpu) {
    device.gpu->on_shortage(free_some);
  } else {
    device.cpu->limit_memory(most_cache_bytes + device.host_plan->work.pass_bytes, free_some);
    if (device.host_plan->repacks) repacking.emplace(repack_weights(*device.cpu, model.weights()));
  }
  idle_passes.reserve(most_idle_passes + 1);  // A pass comes back in a destructor, which must not allocate.
  if (!options.state_folder) return;
  const std::string numerics = fmt::format("{}, KV type {}", kernels->numerics(), static_cast<int>(options.kv));
  store.emplace(*options.state_folder, options.state_folder_bytes,
                XXH3_64bits_withSeed(numerics.data(), numerics.size(), model.fingerprint()), memory);
}

// What is cheapest to do without goes first.
bool Runtime::free_some_memory() {
  if (memory.pages.drop_spares() || memory.snapshots.drop_spares() || memory.log_rows.drop_spares()) return true;
  if (!idle_passes.empty()) {
    idle_passes.clear();
    return true;
  }
  const std::size_t in_use = memory.bytes_in_use();
  if (in_use > 0) cache.shrink_to(in_use - 1);
  return memory.bytes_in_use() < in_use;
}

std::shared_ptr<Pass> Runtime::lease_pass() {
  if (idle_passes.empty()) idle_passes.push_back(std::make_unique<Pass>(network));
  Pass* pass = idle_passes.back().release();
  idle_passes.pop_back();
  return {pass, [this](Pass* returned) {
            idle_passes.emplace_back(returned);
            if (idle_passes.size() > most_idle_passes) idle_passes.pop_back();
          }};
}

void Runtime::make_room_for(const Job& job) {
  const Prompt& prompt = job.prompt;
  if (!prompt.project.expired()) note_in_project(project_prompts, prompt);
  if (job.priority == Priority::typing && prompt.requester == Requester::user) expected_prompts.clear();
  if (job.priority == Priority::expected) note_expected(expected_prompts, prompt.tokens);

  const StateLayout& layout = network.layout;
  std::vector<std::vector<TokenId>> favoured = expected_prompts;
  std::size_t other_bytes = 0;
  if (project_prompts.size() > 1) {
    for (const Prompt& latest : project_prompts) favoured.push_back(latest.tokens);
    const Prompt& other = project_prompts.front();
    other_bytes = kv_bytes(layout, other.tokens.size()) + (other.checkpoints.size() + 2) * layout.snapshot_bytes +
                  most_log_rows / 2 * layout.log_row_bytes;
  }
  cache.favour(std::move(favoured));
  if (!cache_grows) return;
  const std::size_t wanted = other_bytes + 2 * kv_bytes(layout, prompt.tokens.size()) +
                             (prompt.checkpoints.size() + spare_snapshots) * layout.snapshot_bytes +
                             most_log_rows * layout.log_row_bytes;
  cache_bytes = std::clamp(wanted, cache_bytes, most_cache_bytes);
}
}  // namespace engine
