// The shape of a model, and the options of the one forward pass that its architecture switches on.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "engine/model/rope.h"
#include "kernels/kernels.h"

namespace engine {
class Gguf;

struct Architecture {
  std::string_view name;
  kernels::RotaryPairs rotary_pairs = kernels::RotaryPairs::halves;
  std::string_view feed_forward_norm = "ffn_norm.weight";  // The tensor's name.
  bool head_norms = false;                                 // RMSNorm on each query and key head.
  bool delta_net = false;       // Some layers are delta nets, so a sequence has a recurrent state.
  bool attention_gate = false;  // A sigmoid gate on attention's output, projected together with the query.
  bool shared_expert = false;   // A gated expert that every token uses, beside the routed ones.
  bool mtp = false;             // The file or a sidecar may hold an MTP layer.
  bool multipliers = false;     // The file gives the four constants of `Multipliers`.
};

// Constant factors that a model was trained with.
struct Multipliers {
  float embedding = 1;
  float query = 1;     // On top of the 1/√d that attention always applies.
  float residual = 1;  // Of whatever a layer adds to the residual stream.
  float logits = 1;
};

struct Hyperparameters {
  Architecture architecture;
  std::size_t width = 0;
  std::size_t context_tokens = 0;
  float epsilon = 0;
  Multipliers multipliers;
  std::vector<bool> recurrent;  // For each layer of the trunk: a delta net, or attention?

  std::size_t heads = 0;
  std::size_t kv_heads = 0;
  std::size_t head_size = 0;
  Rope rope;

  kernels::DeltaNetShape delta_net;

  std::size_t experts = 0;  // None in a dense model.
  std::size_t experts_used = 0;

  [[nodiscard]] std::size_t layers() const { return recurrent.size(); }
  // A gated head holds its query, then its gate.
  [[nodiscard]] std::size_t query_stride() const { return architecture.attention_gate ? 2 * head_size : head_size; }
};

// Throws support::Error for an architecture or a shape that we cannot run.
[[nodiscard]] Hyperparameters read_hyperparameters(const Gguf& file);
}  // namespace engine
