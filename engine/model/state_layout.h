// Where each layer's part lies in the three kinds of memory that a sequence keeps.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "engine/model/weights.h"
#include "kernels/kernels.h"

namespace engine {
// A page:      the KV of `page_tokens` positions, for each attention layer and then for the MTP layer.
// A snapshot:  each delta net's state after some token, then that token's final hidden state.
// A log row:   each delta net's input for one token, then that token's final hidden state.
// A plain transformer has only pages. The hidden state gives the next logits, and is what MTP continues from.
struct StateLayout {
  struct KvSlot {
    kernels::KvShape shape;
    std::size_t offset;  // Within a page, in bytes.
  };
  // The size of one layer within a page.
  using LayerBytes = std::function<std::size_t(const kernels::KvShape&)>;

  // A layer whose key bias is too large to survive rounding is kept in f32, whatever `type` is.
  StateLayout(const Hyperparameters& shape, const Weights& weights, const kernels::Kernels& kernels,
              kernels::KvType type);
  StateLayout(const Hyperparameters& shape, const Weights& weights, kernels::KvType type,
              const LayerBytes& layer_bytes);

  [[nodiscard]] bool recurrent() const { return snapshot_bytes > 0; }

  kernels::KvShape kv;               // With the type that was asked for.
  std::vector<KvSlot> kv_slots;      // For each attention layer, the MTP layer last.
  std::vector<std::size_t> slots;    // For each layer, its index among those of its own kind.
  std::size_t attention_layers = 0;  // Of the trunk; also the MTP layer's slot.
  std::size_t page_bytes = 0;
  std::size_t snapshot_bytes = 0;
  std::size_t log_row_bytes = 0;
  std::size_t snapshot_hidden = 0;  // Offsets, in floats.
  std::size_t log_hidden = 0;
};
}  // namespace engine
