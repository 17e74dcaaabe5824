#include "engine/decode/speed.h"

#include <algorithm>
#include <numeric>

#include "engine/cache/sequence.h"
#include "support/stopwatch.h"

namespace engine {
namespace {
constexpr std::size_t kLayers = 4;  // One period of the hybrid models.
constexpr std::size_t kPrefillRows = 256;
constexpr std::size_t kAttentionRows = 24;
constexpr std::size_t kAttentionPages = 64;

double attention_seconds(const Network& network, const Block& page) {
  const Hyperparameters& shape = network.shape;
  const std::vector<std::byte*> pages(kAttentionPages, page.get());
  Floats values(2 * kAttentionRows * shape.heads * shape.head_size);
  const kernels::Heads both{
      {values.data(), 2 * kAttentionRows, shape.heads * shape.head_size}, shape.heads, shape.head_size};
  const std::size_t position = kAttentionPages * kernels::kPageTokens - kAttentionRows;
  const auto attend = [&] {
    network.kernels.attend(both.slice(0, kAttentionRows), both.slice(kAttentionRows, kAttentionRows), std::nullopt,
                           {network.layout.kv, pages}, position);
  };
  const double seconds = std::min(support::seconds_taken(attend), support::seconds_taken(attend));
  return seconds * static_cast<double>(network.layout.attention_layers) /
         static_cast<double>(kAttentionRows * position);
}
}  // namespace

Speed estimate_speed(const Network& network) {
  Hyperparameters shape = network.shape;
  Weights weights = network.weights;
  shape.recurrent.resize(std::min(shape.layers(), kLayers));
  weights.layers.resize(shape.layers());
  weights.mtp.reset();
  const Network shallow{shape, weights, network.kernels, {shape, weights, network.kernels, network.layout.kv.type}};
  const double depth = static_cast<double>(network.shape.layers()) / static_cast<double>(shape.layers());

  StateMemory memory(network.kernels, shallow.layout);
  Sequence sequence(memory);
  Pass pass(shallow);
  std::vector<TokenId> tokens(std::min(kPrefillRows, weights.embedding.outputs));
  std::iota(tokens.begin(), tokens.end(), 0);
  const auto time_batch = [&](std::span<const TokenId> rows) {
    const Batch batch = sequence.prepare(rows, rows.size(), {.log_from = sequence.length() + rows.size()});
    const double seconds = support::seconds_taken([&] { pass.run(batch).finish(); });
    sequence.commit(rows);
    return seconds * depth / static_cast<double>(rows.size());
  };
  Speed speed;
  speed.prefill_seconds = time_batch(tokens);
  speed.decode_seconds = time_batch(std::span(tokens).first(1));
  speed.decode_seconds += support::seconds_taken([&] { static_cast<void>(pass.logits(pass.hidden(), weights.head)); });
  if (shallow.layout.attention_layers > 0)
    speed.attention_seconds = attention_seconds(network, sequence.pages().front());
  return speed;
}
}  // namespace engine
