// What a checkpoint's config.json says of its text model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace models {
// What sets an architecture's checkpoint apart.
struct CheckpointFamily {
  std::string_view model_type;                      // Hugging Face's name.
  std::string_view architecture;                    // GGUF's name.
  std::string_view feed_forward_norm = "ffn_norm";  // GGUF's name.
  bool delta_net = false;
  bool attention_gate = false;
  bool partial_rope = false;        // Only part of each head rotates, in sections that are meant for images.
  bool zero_centred_norms = false;  // A norm's scale is stored less 1.
  bool mtp = false;                 // The checkpoint may hold an MTP layer.
  bool experts = false;
  bool shared_expert = false;
  bool normalises_routing = false;  // Expert weights sum to 1 even if the config does not say so.
  bool head_norms = false;
  bool biases = false;            // Of q, k and v.
  bool interleaved_rope = false;  // In GGUF; Hugging Face always pairs a head's halves.
  bool multipliers = false;
  bool shared_mlp =
      false;  // Granite 4.0's layout, in which a dense model is a hybrid with no Mamba layer and no expert.
};

struct CheckpointConfig {
  struct Experts {
    std::size_t count;
    std::size_t used;
    std::size_t width;
    std::optional<std::size_t> shared_width;
  };
  struct DeltaNet {
    std::size_t key_heads;
    std::size_t value_heads;
    std::size_t head_size;
    std::size_t conv_width;
    std::size_t attention_interval;
  };
  struct Yarn {
    float factor;
    std::size_t original_context;
    std::optional<float> attention_factor, beta_fast, beta_slow;
  };
  struct Multipliers {
    float embedding;
    float attention;  // Takes the place of 1/√d.
    float residual;
    float logit_divisor;
  };

  CheckpointFamily family;
  std::size_t vocabulary_size;
  std::size_t context_length;
  std::size_t hidden_size;
  std::size_t heads;
  std::size_t kv_heads;
  std::size_t head_size;
  std::size_t rotary_size;
  float rope_base;
  std::optional<Yarn> yarn;
  std::vector<std::int32_t> rope_sections;  // Text ignores them, but other readers require them.
  float epsilon;
  bool tied_head;
  std::vector<bool> recurrent_layers;  // One flag for each layer of the trunk.
  std::optional<std::size_t> feed_forward_width;
  std::optional<Experts> experts;
  std::optional<DeltaNet> delta_net;
  std::optional<Multipliers> multipliers;
  std::optional<std::size_t> begin_token;
  std::optional<std::size_t> end_token;
};

// Throws support::Error for a model that the engine could not run.
[[nodiscard]] CheckpointConfig read_checkpoint_config(std::string_view config_json);
}  // namespace models
