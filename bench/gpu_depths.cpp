// Times one engine as its prompt grows, and prints a line of JSON at each depth. No prompt token is computed twice and
// no logits leave the GPU, which is why bench/gpu_check.py cannot use `foretype generate --json` for this.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string_view>

#include "bench/arguments.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/os/hardware.h"
#include "support/stopwatch.h"

namespace {
constexpr std::size_t keys = 9;
constexpr std::size_t jump_tokens = 512;  // About what bench/keystrokes.py finds that a jump costs.

// A prompt of random tokens that only ever gets longer.
class Session {
 public:
  explicit Session(engine::Engine& engine) : engine_(engine) {}

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }

  engine::Stats extend(std::size_t added, std::size_t answer_tokens) {
    for (std::size_t i = 0; i < added; ++i) tokens_.push_back(random_() % engine_.tokenizer().size());
    const engine::Outcome outcome = engine::run(engine_, {.prompt = {tokens_}, .max_tokens = answer_tokens});
    if (outcome.finish == engine::Finish::failed) throw std::runtime_error(outcome.error);
    return outcome.stats;
  }

  double ms_to_first_token(std::size_t added) {
    return 1000 * support::seconds_taken([&] { extend(added, 1); });
  }

 private:
  engine::Engine& engine_;
  std::mt19937 random_;
  std::vector<engine::TokenId> tokens_;
};

void measure(const engine::EngineOptions& options, std::size_t answer_tokens, const std::vector<std::size_t>& depths) {
  std::unique_ptr<engine::Engine> engine;
  const double load_seconds = support::seconds_taken([&] { engine = engine::load_engine(options); });
  Session session(*engine);
  session.extend(64, answer_tokens);  // Untimed, so that libraries are loaded and graphs captured.

  for (const std::size_t depth : depths) {
    if (depth > engine->info().context_tokens) {
      throw std::runtime_error(fmt::format("the engine holds only {} tokens", engine->info().context_tokens));
    }
    const std::size_t kept = session.size() + keys + 1 + answer_tokens + jump_tokens + 1;
    if (depth <= kept) throw std::runtime_error(fmt::format("the next depth must be above {}", kept));
    const engine::Stats prefill = session.extend(depth - kept, 1);
    const double jump_ms = session.ms_to_first_token(jump_tokens);
    std::vector<double> key_ms(keys);
    for (double& ms : key_ms) ms = session.ms_to_first_token(1);
    std::ranges::sort(key_ms);
    const engine::Stats decode = session.extend(1, answer_tokens);

    const engine::ModelInfo& info = engine->info();
    if (info.gpu_unused) fmt::print(stderr, "{}\n", *info.gpu_unused);
    fmt::print(R"({{"depth": {}, "device": "{}", "loadSeconds": {}, "prefillRate": {}, "jumpMs": {}, "keyMs": {}, )"
               R"("decodeRate": {}, "drafted": {}, "accepted": {}, "bytesPerToken": {}}})"
               "\n",
               depth, info.back_end, load_seconds, 1000.0 * prefill.computed_tokens / prefill.prefill_ms, jump_ms,
               key_ms[keys / 2], 1000.0 * (decode.generated_tokens - 1) / decode.decode_ms, decode.drafted_tokens,
               decode.accepted_tokens, info.weight_bytes_per_token + info.kv_bytes_per_token * session.size());
    std::fflush(stdout);
  }
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc < 7) {
    fmt::print(stderr, "usage: gpu_depths MODEL cuda|cpu VRAM_MIB|all auto|off ANSWER_TOKENS DEPTH...\n");
    return 2;
  }
  std::vector<std::size_t> depths;
  for (int i = 6; i < argc; ++i) depths.push_back(bench::number_argument("DEPTH", argv[i]));
  using Kind = engine::DeviceOptions::Kind;
  engine::EngineOptions options{
      .model = argv[1],
      .threads = support::performance_cores(),
      .device = {.kind = argv[2] == std::string_view("cpu") ? Kind::cpu : Kind::cuda, .context_tokens = depths.back()},
      .draft = argv[4] == std::string_view("off") ? engine::Draft::off : engine::Draft::automatic};
  if (argv[3] != std::string_view("all")) options.device.vram_bytes = bench::number_argument("VRAM_MIB", argv[3]) << 20;
  measure(options, bench::number_argument("ANSWER_TOKENS", argv[5]), depths);
} catch (const std::exception& error) {
  fmt::print(stderr, "gpu_depths: {}\n", error.what());
  return 1;
}
