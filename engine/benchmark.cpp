#include "engine/benchmark.h"

#include <algorithm>
#include <random>
#include <stdexcept>

#include "engine/placement/device.h"
#include "engine/tokenizer/tokenizer.h"
#include "kernels/cpu/bandwidth.h"
#include "support/error.h"
#include "support/stopwatch.h"

namespace engine {
namespace {
constexpr std::size_t decode_tokens = 32;
constexpr std::size_t key_count = 9;

Stats run_or_throw(Engine& engine, const std::vector<TokenId>& tokens, std::size_t max_tokens) {
  const Outcome outcome = run(engine, {.prompt = {tokens}, .max_tokens = max_tokens});
  if (outcome.finish == Finish::failed) throw std::runtime_error(outcome.error);
  return outcome.stats;
}

// Of the memory that the model will run from. On a GPU, a copy's reads and writes both count.
double measure_bandwidth(const EngineOptions& options) {
  const Model model(options);
  const Device device = open_device(model, options);
  if (!device.gpu) return kernels::cpu::measure_read_bandwidth(options.threads);
  constexpr std::size_t copies = 20;
  const std::size_t bytes =
      std::min<std::size_t>(device.plan->dense_bytes + device.plan->state_bytes, 1 << 30) / 512 * 256;
  const kernels::Memory memory = device.gpu->allocate(2 * bytes);
  const auto copy = [&] {
    for (std::size_t i = 0; i < copies; ++i) device.gpu->copy(memory.get(), memory.get() + bytes, bytes);
    device.gpu->finish();
  };
  copy();
  return static_cast<double>(2 * copies * bytes) / std::min(support::seconds_taken(copy), support::seconds_taken(copy));
}
}  // namespace

BenchmarkResult run_benchmark(EngineOptions options) {
  if (options.remote) throw support::Error("this measures the built-in engine", "add `--set engine.url=`");
  options.draft = Draft::off;
  options.state_folder.reset();
  BenchmarkResult result{.memory_bytes_per_second = measure_bandwidth(options)};
  std::unique_ptr<Engine> engine;
  result.load_seconds = support::seconds_taken([&] { engine = load_engine(options); });
  result.model = engine->info();

  std::mt19937 random;
  const auto any_token = [&] { return static_cast<TokenId>(random() % engine->tokenizer().size()); };
  std::vector<TokenId> tokens(benchmark_prompt_tokens);
  std::ranges::generate(tokens, any_token);
  const Stats stats = run_or_throw(*engine, tokens, decode_tokens + 1);
  result.prefill_rate = 1000 * static_cast<double>(stats.computed_tokens) / stats.prefill_ms;
  result.decode_rate = 1000 * static_cast<double>(stats.generated_tokens - 1) / stats.decode_ms;

  std::vector<double> keys(key_count);
  for (double& seconds : keys) {
    tokens.push_back(any_token());
    seconds = support::seconds_taken([&] { run_or_throw(*engine, tokens, 1); });
  }
  std::ranges::sort(keys);
  result.key_seconds = keys[key_count / 2];
  return result;
}
}  // namespace engine
