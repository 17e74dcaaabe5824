// Where each layer's part lies in the three kinds of memory that a sequence keeps.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/model/weights.h"
#include "kernels/kernels.h"

namespace engine {
// A page:      the KV of `page_tokens` positions, for each attention layer and then for the MTP layer.
// A snapshot:  each delta net's state after some token, then that token's final hidden state.
// A log row:   each delta net's input for one token, then that token's final hidden state.
// A plain transformer has only pages. The hidden state gives the next logits, and is what MTP continues from.
struct StateLayout {
  StateLayout(const Hyperparameters& shape, const Weights& weights, const kernels::Kernels& kernels,
              kernels::KvType type)
      : StateLayout(shape, weights, type, kernels.page_bytes({type, shape.kv_heads, shape.head_size})) {}

  StateLayout(const Hyperparameters& shape, const Weights& weights, kernels::KvType type, std::size_t bytes_for_a_layer)
      : kv{type, shape.kv_heads, shape.head_size}, layer_page_bytes(bytes_for_a_layer) {
    std::size_t delta_nets = 0;
    for (const bool recurrent : shape.recurrent) slots.push_back(recurrent ? delta_nets++ : attention_layers++);
    page_bytes = (attention_layers + (weights.mtp ? 1 : 0)) * layer_page_bytes;
    if (!shape.architecture.hybrid) return;
    snapshot_hidden = delta_nets * shape.delta_net.state_floats();
    log_hidden = delta_nets * shape.delta_net.input_width();
    snapshot_bytes = (snapshot_hidden + shape.width) * sizeof(float);
    log_row_bytes = (log_hidden + shape.width) * sizeof(float);
  }

  [[nodiscard]] bool recurrent() const { return snapshot_bytes > 0; }

  kernels::KvShape kv;
  std::size_t layer_page_bytes;
  std::vector<std::size_t> slots;    // For each layer, its index among those of its own kind.
  std::size_t attention_layers = 0;  // Of the trunk; also the MTP layer's slot.
  std::size_t page_bytes = 0;
  std::size_t snapshot_bytes = 0;
  std::size_t log_row_bytes = 0;
  std::size_t snapshot_hidden = 0;  // Offsets, in floats.
  std::size_t log_hidden = 0;
};
}  // namespace engine
