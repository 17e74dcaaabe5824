// Times jobs on the CPU for bench/speed_table.py, and counts the least work that each of them needs. It prints a line
// of JSON about the model, and then answers each line of JSON on stdin with another:
//   {"prompt": text or ids, "tokens": n, "draft": bool, "saved": position or 0}  ->  {"text", "prefill", "decode"}
//   {}                                                                           ->  {"bandwidth", "int8_rate",
//   "byte_rate"}
#include <fmt/core.h>

#include <ctime>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <thread>

#include "bench/arguments.h"
#include "bench/int8_rate.h"
#include "engine/engine.h"
#include "engine/model/model.h"
#include "kernels/cpu/bandwidth.h"
#include "kernels/cpu/int8/product.h"

namespace {
using nlohmann::json;

// The prefill or the decoding of one job.
struct Phase {
  std::size_t tokens = 0;  // That count towards its rate.
  std::size_t passes = 0;
  std::size_t rows = 0;       // Of all its passes, rejected drafts included.
  std::size_t head_rows = 0;  // Those whose logits were needed.
  std::size_t context = 0;    // The mean position of a row.
  std::size_t expert_bytes = 0;
  double milliseconds = 0;
};

// Multiply-adds, and those of them whose weights are whole bytes to the product.
struct Products {
  std::size_t all = 0;
  std::size_t of_bytes = 0;

  void add(kernels::WeightType type, std::size_t count) {
    const kernels::cpu::Int8Kernels* int8 = kernels::cpu::find_int8_kernels();
    const auto product = int8 ? int8->product_for(type) : std::nullopt;
    all += count;
    if (product && product->rounding == kernels::cpu::Rounding::by_four) of_bytes += count;
  }
};

class Costs {
 public:
  explicit Costs(const engine::Model& model) {
    const kernels::Matrix& head = model.weights().head;
    head_.add(head.type, head.outputs * head.inputs);
    const engine::Hyperparameters& shape = model.shape();
    pass_bytes_ = head.bytes().size();
    const std::string mtp_block = fmt::format("blk.{}.", shape.layers());
    for (const engine::GgufTensor& tensor : model.file().tensors()) {
      if (!tensor.name.starts_with("blk.") || tensor.name.starts_with(mtp_block)) continue;
      std::size_t weights = 1;
      for (const std::size_t size : tensor.dims) weights *= size;
      const bool routed = tensor.name.ends_with("_exps.weight");
      row_.add(tensor.type, routed ? weights / shape.experts * shape.experts_used : weights);
      if (!routed) pass_bytes_ += tensor.bytes.size();
    }
    const std::size_t attention_layers = std::ranges::count(shape.recurrent, false);
    const std::size_t kv_values = 2 * attention_layers * shape.kv_heads * shape.head_size;
    position_bytes_ = kernels::format_of(kernels::WeightType::q8_0).bytes(kv_values);
    position_.add(kernels::WeightType::q8_0, 2 * attention_layers * shape.heads * shape.head_size);
  }

  [[nodiscard]] json of(const Phase& phase) const {
    const auto total = [&](std::size_t Products::* kind) {
      return phase.rows * (row_.*kind + phase.context * position_.*kind) + phase.head_rows * head_.*kind;
    };
    return {{"tokens", phase.tokens},
            {"seconds", phase.milliseconds / 1000},
            {"passes", phase.passes},
            {"rows", phase.rows},
            {"expert_bytes", phase.expert_bytes},
            {"bytes", phase.passes * (pass_bytes_ + phase.context * position_bytes_) + phase.expert_bytes},
            {"multiply_adds", total(&Products::all)},
            {"byte_multiply_adds", total(&Products::of_bytes)}};
  }

 private:
  Products head_, row_, position_;
  std::size_t pass_bytes_ = 0;
  std::size_t position_bytes_ = 0;
};

class Probe {
 public:
  explicit Probe(engine::EngineOptions options) : options_(std::move(options)), costs_(engine::Model(options_)) {}

  json describe() {
    const engine::Engine& plain = engine_that(/*drafts=*/false);
    return {{"device", plain.info().back_end}, {"vocabulary", plain.tokenizer().size()}};
  }

  json answer(const json& request) {
    if (!request.empty()) return time_job(request);
    return {{"bandwidth", kernels::cpu::measure_read_bandwidth(options_.threads)},
            {"int8_rate", bench::measure_int8_rate(options_.threads, /*whole_bytes=*/false)},
            {"byte_rate", bench::measure_int8_rate(options_.threads, /*whole_bytes=*/true)}};
  }

 private:
  engine::Engine& engine_that(bool drafts) {
    options_.draft = drafts ? engine::Draft::automatic : engine::Draft::off;
    std::unique_ptr<engine::Engine>& loaded = engines_[drafts];
    if (loaded) return *loaded;
    loaded = engine::load_engine(options_);
    // An engine repacks its weights after its first job, and has finished when it stops using the processor.
    engine::run(*loaded, {.prompt = {{0}}, .max_tokens = 1});
    for (std::clock_t before = 0; std::clock() - before > CLOCKS_PER_SEC / 100;) {
      before = std::clock();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return *loaded;
  }

  json time_job(const json& request) {
    engine::Engine& chosen = engine_that(request.at("draft").get<bool>());
    const json& prompt = request.at("prompt");
    engine::Job job{.max_tokens = request.at("tokens").get<std::size_t>()};
    job.prompt.tokens = prompt.is_string() ? chosen.tokenizer().encode(prompt.get<std::string>())
                                           : prompt.get<std::vector<engine::TokenId>>();
    if (const auto saved = request.at("saved").get<std::size_t>(); saved > 0) job.prompt.checkpoints = {{saved, true}};

    std::vector<engine::TokenId> written;
    const std::size_t before_prefill = kernels::cpu::expert_bytes_read;
    std::size_t before_decode = 0;
    job.on_token = [&](engine::TokenId token, float) {
      if (written.empty()) before_decode = kernels::cpu::expert_bytes_read;
      written.push_back(token);
      return true;
    };
    const engine::Outcome outcome = engine::run(chosen, std::move(job));
    if (outcome.finish == engine::Finish::failed) throw std::runtime_error(outcome.error);

    const engine::Stats& stats = outcome.stats;
    const std::size_t decoded = stats.generated_tokens - 1;
    const std::size_t passes = decoded - stats.accepted_tokens;
    return {{"text", chosen.tokenizer().decode(written)},
            {"prefill", costs_.of({.tokens = stats.computed_tokens,
                                   .passes = 1,
                                   .rows = stats.computed_tokens,
                                   .head_rows = 1,
                                   .context = stats.reused_tokens + stats.computed_tokens / 2,
                                   .expert_bytes = before_decode - before_prefill,
                                   .milliseconds = stats.prefill_ms})},
            {"decode", costs_.of({.tokens = decoded,
                                  .passes = passes,
                                  .rows = passes + stats.drafted_tokens,
                                  .head_rows = decoded,
                                  .context = stats.prompt_tokens + decoded / 2,
                                  .expert_bytes = kernels::cpu::expert_bytes_read - before_decode,
                                  .milliseconds = stats.decode_ms})}};
  }

  engine::EngineOptions options_;
  Costs costs_;
  std::map<bool, std::unique_ptr<engine::Engine>> engines_;
};

// Random prompts can give text that is not UTF-8.
void reply(const json& value) {
  std::cout << value.dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << std::flush;
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    fmt::print(stderr, "usage: speed_probe MODEL THREADS STATE_FOLDER\n");
    return 2;
  }
  Probe probe({.model = argv[1], .threads = bench::number_argument("THREADS", argv[2]), .state_folder = argv[3]});
  reply(probe.describe());
  for (std::string line; std::getline(std::cin, line);) reply(probe.answer(json::parse(line)));
} catch (const std::exception& error) {
  fmt::print(stderr, "speed_probe: {}\n", error.what());
  return 1;
}
