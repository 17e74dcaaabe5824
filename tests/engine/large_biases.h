// Key biases as large as Qwen2.5's must cost no accuracy in a rounded KV cache, on any back end.
#pragma once

#include <cmath>

#include "tests/engine/running.h"

namespace engine::test {
// The root mean square of the logits' differences from those of transformers, for the golden with such biases.
inline double error_with_large_biases(Engine& engine) {
  const Gguf expected(golden("qwen2_large_biases", "expected.gguf"));
  const std::vector<std::int64_t> ids = *expected.integers("tokens");
  const std::vector<float> wanted = values_of(*expected.find_tensor("logits"));
  double squares = 0;
  std::size_t count = 0;
  run(engine, {.prompt = {Tokens(ids.begin(), ids.end())},
               .score_from = 1,
               .on_score = [&](std::size_t, std::span<const float> logits) {
                 for (const float logit : logits) squares += std::pow(logit - wanted.at(count++), 2);
               }});
  const double error = std::sqrt(squares / static_cast<double>(count));
  testing::Test::RecordProperty("error", std::to_string(error));
  return error;
}
}  // namespace engine::test
