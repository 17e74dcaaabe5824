#include "engine/placement/host_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/placement/parts.h"
#include "support/text/byte_size.h"

namespace engine {
namespace {
using support::byte_size;

// A context above this gives way before an expert is paged.
constexpr std::size_t unpaged_tokens = 8192;
// The index of a repository, the documents and the prompts.
constexpr std::size_t program_bytes = std::size_t{128} << 20;
// A ulimit counts each thread's whole stack. The indexer starts one for each core, and the server about so many more.
constexpr std::size_t stack_bytes = std::size_t{8} << 20;
constexpr std::size_t server_threads = 8;

std::size_t less_or_none(std::size_t bytes, std::size_t taken) { return bytes - std::min(bytes, taken); }

struct WeightBytes {
  std::size_t all = 0;
  std::size_t each_token = 0;  // Dense weights, and as many experts as a token uses.
};

WeightBytes weight_bytes_of(const Weights& weights) {
  WeightBytes bytes;
  for (const Part& part : parts_of(weights)) {
    bytes.all += part.matrix_bytes() + part.expert_bytes();
    bytes.each_token += part.matrix_bytes() + (part.experts ? part.experts->used * part.experts->bytes_each() : 0);
  }
  return bytes;
}

// One of the limits on the process, and what must fit under it before the prefix cache gets any.
struct Ceiling {
  std::string clause;
  std::string remedy;
  std::size_t room_bytes;
  std::size_t fixed_bytes;

  void require_room_for(std::size_t state_bytes) const {
    if (fixed_bytes + state_bytes <= room_bytes) return;
    throw TooLittleMemory(
        fmt::format("{}, and this model needs {} at the least", clause, byte_size(fixed_bytes + state_bytes)),
        remedy + ", or choose a smaller model from `foretype models`");
  }
  [[nodiscard]] std::size_t spare_bytes() const { return room_bytes - fixed_bytes; }
};

Ceiling resident_ceiling(const support::Memory& memory, std::size_t fixed_bytes) {
  const std::string room = byte_size(memory.available_bytes);
  if (memory.held_by_group)
    return {"the container's memory limit leaves " + room, "raise the limit", memory.available_bytes, fixed_bytes};
  return {room + " of memory is available", "close other programs", memory.available_bytes, fixed_bytes};
}

Ceiling ulimit_ceiling(const support::Ulimit& ulimit, std::size_t fixed_bytes) {
  return {fmt::format("`ulimit -{}` leaves {}", ulimit.flag, byte_size(ulimit.left_bytes)), "raise the limit",
          ulimit.left_bytes, fixed_bytes};
}
}  // namespace

HostPlan plan_host(const Hyperparameters& shape, const Weights& weights, const StateLayout& layout, std::size_t threads,
                   const support::Memory& memory) {
  const auto state_for = [&](std::size_t tokens) {
    return 2 * kv_bytes(layout, std::min(tokens, shape.context_tokens)) + recurrent_bytes(layout);
  };
  const WeightBytes weight_bytes = weight_bytes_of(weights);
  const std::size_t pageable_bytes = weight_bytes.all - weight_bytes.each_token;
  HostPlan plan{.weight_bytes = weight_bytes.all,
                .work = working_memory(shape, weights, layout, kernels::BatchLimits().chunk_rows),
                .other_bytes = program_bytes};
  const std::size_t work_bytes = plan.work.pass_bytes + plan.work.scratch_bytes;

  const Ceiling resident = resident_ceiling(memory, weight_bytes.each_token + work_bytes + plan.other_bytes);
  resident.require_room_for(state_for(least_context_tokens));
  const std::size_t cache_bytes = std::max(less_or_none(resident.spare_bytes(), pageable_bytes),
                                           std::min(resident.spare_bytes(), state_for(unpaged_tokens + output_tokens)));
  plan.fit = {resident.clause, resident.remedy, shape.context_tokens, cache_bytes};

  if (memory.ulimit) {
    plan.repacks = false;
    plan.other_bytes += (threads + server_threads) * stack_bytes;
    const Ceiling allocated = ulimit_ceiling(*memory.ulimit, work_bytes + plan.other_bytes);
    allocated.require_room_for(state_for(least_context_tokens));
    if (allocated.spare_bytes() < cache_bytes)
      plan.fit = {allocated.clause, allocated.remedy, shape.context_tokens, allocated.spare_bytes()};
  }
  plan.fit.paged_bytes = less_or_none(pageable_bytes + plan.fit.cache_bytes, resident.spare_bytes());
  const std::size_t pages_each = tokens_held(layout, plan.fit.cache_bytes) / kernels::page_tokens / 2;
  plan.context_tokens = std::min(pages_each * kernels::page_tokens, shape.context_tokens);
  return plan;
}

std::size_t paged_beside(const Plan& gpu, const Weights& weights, const support::Memory& memory) {
  const std::size_t held = gpu.dense_bytes + (gpu.caches_experts() ? 0 : gpu.expert_bytes);
  return less_or_none(less_or_none(weight_bytes_of(weights).all, held),
                      less_or_none(memory.available_bytes, program_bytes));
}

std::vector<std::pair<std::string, std::string>> explain(const HostPlan& plan) {
  const std::string paged =
      plan.fit.paged_bytes > 0 ? fmt::format(", with no room for {} of experts", byte_size(plan.fit.paged_bytes)) : "";
  return {{"limit", plan.fit.bound},
          {"weights", fmt::format("{}, mapped{}", byte_size(plan.weight_bytes), paged)},
          {"KV and states", fmt::format("up to {}, enough for {} of the model's {} tokens",
                                        byte_size(plan.fit.cache_bytes), plan.context_tokens, plan.fit.trained_tokens)},
          {"working memory", byte_size(plan.work.pass_bytes + plan.work.scratch_bytes)},
          {"rest of the program", byte_size(plan.other_bytes)}};
}
}  // namespace engine
