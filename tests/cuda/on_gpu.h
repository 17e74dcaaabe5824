// Whole models on a GPU, beside the CPU.
#pragma once

#include <cmath>

#include "engine/placement/device.h"
#include "tests/engine/running.h"

namespace engine::test {
// The bound on any logit's difference from the CPU's, on the goldens, whose logits have a deviation of 2. The
// difference comes from the f16 products of long batches.
inline constexpr float gpu_tolerance = 0.1F;

inline EngineOptions on_gpu(std::string_view architecture) {
  return {.model = golden(architecture),
          .threads = 2,
          .device = {.kind = DeviceOptions::Kind::cuda},
          .kv = KvType::f16,
          .draft = Draft::off};
}

// The least memory at which the plan caches any expert.
inline EngineOptions with_small_expert_cache(EngineOptions options) {
  const Model model(options);
  const Plan whole = plan_placement(model.shape(), model.weights(), options, std::size_t{8} << 30);
  std::size_t enough = whole.total_bytes();
  for (std::size_t step = enough / 2; step > 0; step /= 2) {
    try {
      const Plan plan = plan_placement(model.shape(), model.weights(), options, enough - step);
      if (plan.first_layer == 0 && plan.expert_bytes > whole.expert_bytes / 3 && plan.context_tokens > 500)
        enough -= step, step *= 2;
    } catch (const support::Error&) {
      continue;
    }
  }
  options.device.vram_bytes = enough;
  return options;
}

// The CPU scores the GPU's own text, so that one near tie cannot part the two.
inline void expect_like_the_cpu(const Output& output, const Tokens& prompt, EngineOptions options) {
  ASSERT_EQ(output.outcome.error, "");
  ASSERT_FALSE(output.tokens.empty());
  options.device = {.kind = DeviceOptions::Kind::cpu};
  Tokens all = prompt;
  all.insert(all.end(), output.tokens.begin(), output.tokens.end());
  float largest = 0;
  run(*load_engine(options), {.prompt = {all},
                              .score_from = prompt.size(),
                              .on_score = [&](std::size_t position, std::span<const float> logits) {
                                const std::vector<float>& ours = output.logits.at(position - prompt.size());
                                for (std::size_t i = 0; i < logits.size(); ++i) {
                                  const float difference = std::abs(ours[i] - logits[i]);
                                  if (!(difference <= largest)) largest = difference;
                                }
                              }});
  EXPECT_LT(largest, gpu_tolerance);
  testing::Test::RecordProperty("largest_difference", std::to_string(largest));
}
}  // namespace engine::test
