#include "cli/bench_speed.h"

#include <fmt/core.h>

#include "cli/json_output.h"
#include "cli/project.h"
#include "engine/benchmark.h"
#include "settings/options.h"

namespace cli {
void run_speed_bench(const CommonFlags& flags, bool as_json) {
  const settings::Settings settings = settings_for(flags, repository_root(flags));
  const engine::BenchmarkResult result = engine::run_benchmark(settings::engine_options(settings));
  warn_of_losses(result.model, settings, Purpose::completion);
  const double bandwidth_share =
      result.decode_rate * static_cast<double>(result.model.weight_bytes_per_token) / result.memory_bytes_per_second;
  if (as_json) {
    print_json({{"model", result.model.name},
                {"backEnd", result.model.back_end},
                {"loadMs", 1000 * result.load_seconds},
                {"prefillTokensPerSecond", result.prefill_rate},
                {"decodeTokensPerSecond", result.decode_rate},
                {"keyMs", 1000 * result.key_seconds},
                {"memoryBytesPerSecond", result.memory_bytes_per_second},
                {"bandwidthShare", bandwidth_share}});
    return;
  }
  fmt::print("{} on {}\n", result.model.name, result.model.back_end);
  fmt::print("  load      {:.2f} s\n", result.load_seconds);
  fmt::print("  prefill   {:.1f} tok/s over {} tokens\n", result.prefill_rate, engine::benchmark_prompt_tokens);
  fmt::print("  decode    {:.1f} tok/s without drafts: {:.0f}% of the {:.1f} GB/s that memory gives\n",
             result.decode_rate, 100 * bandwidth_share, result.memory_bytes_per_second / 1e9);
  fmt::print("  key       {:.1f} ms to the first token\n", 1000 * result.key_seconds);
}
}  // namespace cli
