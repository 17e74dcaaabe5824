#include "engine/model/state_layout.h"

#include <numeric>

namespace engine {
namespace {
// Keys are of about unit size before their bias, and the error of rounding one grows with its size. Some of Qwen2.5's
// layers have biases of 300 in both keys and queries, where even f16 keys put the attention scores off by whole nats.
constexpr float largest_rounded_bias_rms = 2;

bool has_large_key_bias(const AttentionWeights& w, std::size_t head_size) {
  for (std::size_t first = 0; first < w.key_bias.size(); first += head_size) {
    const float* head = &w.key_bias[first];
    const float mean_square = std::inner_product(head, head + head_size, head, 0.0F) / static_cast<float>(head_size);
    if (mean_square > largest_rounded_bias_rms * largest_rounded_bias_rms) return true;
  }
  return false;
}
}  // namespace

StateLayout::StateLayout(const Hyperparameters& shape, const Weights& weights, const kernels::Kernels& kernels,
                         kernels::KvType type)
    : StateLayout(shape, weights, type, [&](const kernels::KvShape& layer) { return kernels.page_bytes(layer); }) {}

StateLayout::StateLayout(const Hyperparameters& shape, const Weights& weights, kernels::KvType type,
                         const LayerBytes& layer_bytes)
    : kv{type, shape.kv_heads, shape.head_size} {
  const auto add_to_page = [&](const LayerWeights& layer) {
    kernels::KvShape own = kv;
    if (has_large_key_bias(std::get<AttentionWeights>(layer.mixer), shape.head_size)) own.type = kernels::KvType::f32;
    kv_slots.push_back({own, page_bytes});
    page_bytes += layer_bytes(own);
  };
  std::size_t delta_nets = 0;
  for (std::size_t i = 0; i < shape.layers(); ++i) {
    slots.push_back(shape.recurrent[i] ? delta_nets++ : attention_layers++);
    if (!shape.recurrent[i]) add_to_page(weights.layers[i]);
  }
  if (weights.mtp) add_to_page(weights.mtp->layer);

  if (!shape.architecture.delta_net) return;
  snapshot_hidden = delta_nets * shape.delta_net.state_floats();
  log_hidden = delta_nets * shape.delta_net.input_width();
  snapshot_bytes = (snapshot_hidden + shape.width) * sizeof(float);
  log_row_bytes = (log_hidden + shape.width) * sizeof(float);
}
}  // namespace engine
