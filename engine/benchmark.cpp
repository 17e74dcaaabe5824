#include "engine/benchmark.h"

#include <algorithm>
#include <random>
#include <stdexcept>

#include "engine/tokenizer/tokenizer.h"
#include "kernels/cpu/bandwidth.h"
#include "support/stopwatch.h"

namespace engine {
namespace {
constexpr std::size_t kDecodeTokens = 32;
constexpr std::size_t kKeys = 9;

Stats run_or_throw(Engine& engine, const std::vector<TokenId>& tokens, std::size_t max_tokens) {
  const Outcome outcome = run(engine, {.prompt = {tokens}, .max_tokens = max_tokens});
  if (outcome.finish == Finish::failed) throw std::runtime_error(outcome.error);
  return outcome.stats;
}
}  // namespace

BenchmarkResult run_benchmark(EngineOptions options) {
  options.draft = Draft::off;
  options.state_folder.reset();
  BenchmarkResult result{.memory_bytes_per_second = kernels::cpu::measure_read_bandwidth(options.threads)};
  std::unique_ptr<Engine> engine;
  result.load_seconds = support::seconds_taken([&] { engine = load_engine(options); });
  result.model = engine->info();

  std::mt19937 random;
  const auto any_token = [&] { return static_cast<TokenId>(random() % engine->tokenizer().size()); };
  std::vector<TokenId> tokens(kBenchmarkPromptTokens);
  std::ranges::generate(tokens, any_token);
  const Stats stats = run_or_throw(*engine, tokens, kDecodeTokens + 1);
  result.prefill_rate = 1000 * static_cast<double>(stats.computed_tokens) / stats.prefill_ms;
  result.decode_rate = 1000 * static_cast<double>(stats.generated_tokens - 1) / stats.decode_ms;

  std::vector<double> keys(kKeys);
  for (double& seconds : keys) {
    tokens.push_back(any_token());
    seconds = support::seconds_taken([&] { run_or_throw(*engine, tokens, 1); });
  }
  std::ranges::sort(keys);
  result.key_seconds = keys[kKeys / 2];
  return result;
}
}  // namespace engine
