// How fast a model runs on this machine, beside what the machine's memory allows.
#pragma once

#include <cstddef>

#include "engine/engine.h"

namespace engine {
inline constexpr std::size_t benchmark_prompt_tokens = 512;

struct BenchmarkResult {
  ModelInfo model;
  double load_seconds = 0;
  double prefill_rate = 0;  // Tokens a second.
  double decode_rate = 0;   // Without drafts, whose gain depends on the text.
  double key_seconds = 0;   // The median from one more prompt token to the first token of the answer.
  double memory_bytes_per_second = 0;
};

// Loads the model and times it for some seconds; a large one on a CPU takes about a minute. Throws support::Error.
[[nodiscard]] BenchmarkResult run_benchmark(EngineOptions options);
}  // namespace engine
