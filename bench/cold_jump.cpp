// Times a cold jump deep in a long prompt: a frame of 524 tokens, and a suggestion of eight without drafts. The cache
// before it holds random keys and values, which cost what real ones do and spare the minutes of reading a prompt.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "bench/arguments.h"
#include "engine/cache/sequence.h"
#include "engine/model/model.h"
#include "engine/placement/repacking.h"
#include "support/os/hardware.h"
#include "support/stopwatch.h"

namespace {
constexpr std::size_t frame_tokens = 524;
constexpr std::size_t suggestion_tokens = 8;
constexpr std::size_t logged_tokens = 16;

std::vector<engine::Block> random_pages(const engine::Network& network, engine::StateMemory& memory, std::size_t tokens,
                                        std::mt19937& random) {
  const kernels::KvShape& shape = network.layout.kv;
  const std::size_t width = shape.heads * shape.head_size;
  std::vector<float> values(kernels::page_tokens * width);
  const kernels::Heads heads{{values.data(), kernels::page_tokens, width}, shape.heads, shape.head_size};
  std::vector<engine::Block> pages(engine::pages_for(tokens));
  for (engine::Block& page : pages) {
    page = memory.pages.take_zeroed();
    std::byte* const bytes = page.get();
    std::ranges::generate(values, [&] { return std::normal_distribution<float>()(random); });
    for (const auto& slot : network.layout.kv_slots)
      network.kernels.store_kv({slot.shape, {&bytes, 1}, slot.offset}, heads, heads, 0);
  }
  return pages;
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    fmt::print(stderr, "usage: cold_jump MODEL DEPTH RUNS\n");
    return 2;
  }
  const engine::Model model({.model = argv[1]});
  const std::size_t depth = bench::number_argument("DEPTH", argv[2]);
  const std::size_t runs = bench::number_argument("RUNS", argv[3]);
  const auto cpu = kernels::cpu::make_back_end(support::performance_cores());
  model.page_in(1, {});
  engine::repack_weights(*cpu, model.weights()).finish();
  const engine::Network network{
      model.shape(), model.weights(), *cpu, {model.shape(), model.weights(), *cpu, kernels::KvType::q8_0}};
  engine::StateMemory memory(*cpu, network.layout);
  engine::Pass pass(network);
  std::mt19937 random(static_cast<unsigned>(depth));
  const std::vector<engine::Block> pages =
      random_pages(network, memory, depth + frame_tokens + suggestion_tokens, random);

  const auto feed = [&](engine::Sequence& sequence, std::size_t count) {
    std::vector<engine::TokenId> tokens(count);
    std::ranges::generate(tokens, [&] { return static_cast<engine::TokenId>(random() % model.tokenizer().size()); });
    engine::Batch batch =
        sequence.prepare(tokens, count, {.log_from = sequence.length() + count - std::min(count, logged_tokens)});
    batch.first_position += depth;
    batch.first_wanted = count - 1;
    for (engine::SnapshotTarget& save : batch.saves) save.position += depth;
    batch.pages.resize(pages.size());
    std::ranges::transform(pages, batch.pages.begin(), [](const engine::Block& page) { return page.get(); });
    pass.run(batch).finish();
    sequence.commit(tokens);
    static_cast<void>(pass.logits(pass.hidden().slice(count - 1, 1), model.weights().head));
  };
  for (std::size_t run = 0; run < runs; ++run) {
    engine::Sequence sequence(memory);
    fmt::print("{:.2f} s\n", support::seconds_taken([&] {
                 for (std::size_t i = 0; i < suggestion_tokens; ++i) feed(sequence, i == 0 ? frame_tokens : 1);
               }));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "cold_jump: {}\n", error.what());
  return 1;
}
