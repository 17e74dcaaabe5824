#include "engine/decode/speed.h"

#include <algorithm>
#include <numeric>

#include "engine/cache/sequence.h"
#include "support/stopwatch.h"

namespace engine {
namespace {
constexpr std::size_t timed_layers = 4;  // One period of the hybrid models.
constexpr std::size_t prefill_rows = 256;
constexpr std::size_t attention_rows = 24;
constexpr std::size_t attention_pages = 64;

double seconds_taken(const Network& network, const auto& ops) {
  network.kernels.finish();
  return support::seconds_taken([&] {
    ops();
    network.kernels.finish();
  });
}

double attention_seconds(const Network& network, const Block& page) {
  const Hyperparameters& shape = network.shape;
  const std::vector<std::byte*> pages(attention_pages, page.get());
  RowBuffer values(network.kernels);
  const kernels::Heads both{values.shaped(2 * attention_rows, shape.heads * shape.head_size), shape.heads,
                            shape.head_size};
  network.kernels.clear(both.rows.data, both.rows.count * both.rows.stride * sizeof(float));
  const std::size_t position = attention_pages * kernels::page_tokens - attention_rows;
  const auto attend = [&] {
    network.kernels.attend(both.slice(0, attention_rows), both.slice(attention_rows, attention_rows), std::nullopt,
                           {network.layout.kv, pages}, position);
  };
  const double seconds = std::min(seconds_taken(network, attend), seconds_taken(network, attend));
  return seconds * static_cast<double>(network.layout.attention_layers) /
         static_cast<double>(attention_rows * position);
}
}  // namespace

Speed estimate_speed(const Network& network) {
  Hyperparameters shape = network.shape;
  Weights weights = network.weights;
  shape.recurrent.resize(std::min(shape.layers(), timed_layers));
  weights.layers.resize(shape.layers());
  weights.mtp.reset();
  const Network shallow{shape, weights, network.kernels, {shape, weights, network.kernels, network.layout.kv.type}};
  const double depth = static_cast<double>(network.shape.layers()) / static_cast<double>(shape.layers());

  StateMemory memory(network.kernels, shallow.layout);
  Sequence sequence(memory);
  Pass pass(shallow);
  std::vector<TokenId> tokens(std::min(prefill_rows, weights.embedding.outputs));
  std::iota(tokens.begin(), tokens.end(), 0);
  const auto time_batch = [&](std::span<const TokenId> rows) {
    const Batch batch = sequence.prepare(rows, rows.size(), {.log_from = sequence.length() + rows.size()});
    const double seconds = seconds_taken(network, [&] { pass.run(batch).finish(); });
    sequence.commit(rows);
    return seconds * depth / static_cast<double>(rows.size());
  };
  Speed speed;
  speed.prefill_seconds = time_batch(tokens);
  speed.decode_seconds = time_batch(std::span(tokens).first(1));
  speed.decode_seconds += seconds_taken(network, [&] { static_cast<void>(pass.logits(pass.hidden(), weights.head)); });
  if (shallow.layout.attention_layers > 0)
    speed.attention_seconds = attention_seconds(network, sequence.pages().front());
  return speed;
}
}  // namespace engine
