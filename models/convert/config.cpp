#include "models/convert/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "support/json.h"
#include "support/text/printable.h"

namespace models {
using support::field;
using support::field_or;
using support::Json;

namespace {
constexpr std::array families = {
    CheckpointFamily{.model_type = "qwen3_5_moe",
                     .architecture = "qwen35moe",
                     .feed_forward_norm = "post_attention_norm",
                     .delta_net = true,
                     .attention_gate = true,
                     .partial_rope = true,
                     .zero_centred_norms = true,
                     .mtp = true,
                     .experts = true,
                     .shared_expert = true,
                     .normalises_routing = true,
                     .head_norms = true},
    CheckpointFamily{.model_type = "qwen3_5",
                     .architecture = "qwen35",
                     .feed_forward_norm = "post_attention_norm",
                     .delta_net = true,
                     .attention_gate = true,
                     .partial_rope = true,
                     .zero_centred_norms = true,
                     .mtp = true,
                     .head_norms = true},
    CheckpointFamily{.model_type = "qwen3_moe", .architecture = "qwen3moe", .experts = true, .head_norms = true},
    CheckpointFamily{.model_type = "qwen3", .architecture = "qwen3", .head_norms = true},
    CheckpointFamily{.model_type = "qwen2", .architecture = "qwen2", .biases = true},
    CheckpointFamily{.model_type = "llama", .architecture = "llama", .interleaved_rope = true},
    CheckpointFamily{.model_type = "granite", .architecture = "granite", .interleaved_rope = true, .multipliers = true},
    CheckpointFamily{.model_type = "granitemoehybrid",
                     .architecture = "granite",
                     .interleaved_rope = true,
                     .multipliers = true,
                     .shared_mlp = true},
};
constexpr std::size_t largest_size = 1 << 24;
constexpr std::size_t most_parts = 4096;  // Layers, heads or experts. With largest_size, no product of sizes wraps.
constexpr std::size_t block_weights = 32;

void refuse_if(bool present, std::string_view feature, const char* hint = "choose a model without it") {
  if (present) throw support::Error(fmt::format("the model uses {}, which foretype cannot run", feature), hint);
}

void require_sound(bool sound, std::string_view fault) {
  if (!sound)
    throw support::Error(fmt::format("in config.json, {}", fault), "fetch the file again, or choose another model");
}

std::size_t read_size(const Json& config, std::string_view key, std::optional<std::size_t> absent = {},
                      std::size_t limit = largest_size) {
  const Json& value = field(config, key);
  if (value.is_null() && absent) return *absent;
  require_sound(value.is_number_unsigned() && value >= 1 && value <= limit,
                fmt::format("'{}' is not a whole number from 1 to {}", key, limit));
  return value.get<std::size_t>();
}

std::size_t read_count(const Json& config, std::string_view key, std::optional<std::size_t> absent = {}) {
  return read_size(config, key, absent, most_parts);
}

// The length of a matrix's rows, which are stored and multiplied in blocks.
std::size_t whole_blocks(std::size_t width) {
  refuse_if(width % block_weights != 0, fmt::format("a width of {}", width),
            "choose a model whose widths are multiples of 32");
  return width;
}

bool is_attention(std::string_view layer_type) { return layer_type == "full_attention" || layer_type == "attention"; }

const CheckpointFamily& read_family(const Json& root) {
  std::string type = field_or<std::string>(root, "model_type", "");
  require_sound(!type.empty(), "'model_type' is missing");
  if (type.ends_with("_text")) type.erase(type.rfind('_'));
  const auto* family = std::ranges::find(families, type, &CheckpointFamily::model_type);
  if (family == families.end()) {
    std::string known;
    for (const auto& other : families) known.append(known.empty() ? "" : ", ").append(other.model_type);
    throw support::Error(fmt::format("the architecture '{}' is not supported", support::printable(type)),
                         "choose a model whose type is one of " + known);
  }
  for (const std::string& name : field_or<std::vector<std::string>>(root, "architectures", {})) {
    refuse_if(!name.ends_with("ForCausalLM") && !name.ends_with("ForConditionalGeneration"),
              "the head of a " + support::printable(name), "choose a model that generates text");
  }
  return *family;
}

void refuse_unsupported_features(const Json& root, const Json& text) {
  const auto is_quantised = [](const Json& config) {
    return !field(config, "quantization_config").is_null() || !field(config, "quantization").is_null();
  };
  refuse_if(is_quantised(root) || is_quantised(text), "quantised safetensors",
            "choose the repository that holds the original 16-bit weights, or one with GGUF files");
  // Qwen's configs name a window even when it is off.
  const bool names_window = !field(text, "sliding_window").is_null();
  refuse_if(names_window && field_or(text, "use_sliding_window", field(text, "model_type") == "llama"),
            "a sliding window");
  refuse_if(field_or(text, "attention_bias", false) && field(text, "model_type") != "qwen2", "attention biases");
  refuse_if(field_or(text, "mlp_bias", false), "feed-forward biases");
  refuse_if(!field_or(text, "attn_output_gate", true), "ungated attention in a hybrid");
  for (const char* key : {"hidden_act", "output_gate_type"}) {
    const auto activation = field_or<std::string>(text, key, "silu");
    refuse_if(activation != "silu" && activation != "swish",
              fmt::format("the activation '{}'", support::printable(activation)));
  }
}

void require_dense_granite(const Json& text) {
  constexpr auto hint = "choose a dense Granite, such as granite-4.0-350m, granite-4.0-1b or granite-4.0-micro";
  // Where no types are listed, every layer is a Mamba layer.
  const auto types = field_or<std::vector<std::string>>(text, "layer_types", {});
  refuse_if(types.empty() || !std::ranges::all_of(types, is_attention), "Mamba layers", hint);
  refuse_if(field(text, "num_local_experts") != 0, "Granite's mixture of experts", hint);
  refuse_if(field(text, "position_embedding_type") != "rope", "attention without RoPE", hint);
}

CheckpointConfig::Multipliers read_multipliers(const Json& text) {
  const auto positive = [&](std::string_view key) {
    const float value = field_or(text, key, 1.0F);
    require_sound(std::isfinite(value) && value > 0, fmt::format("'{}' is not a positive number", key));
    return value;
  };
  return {.embedding = positive("embedding_multiplier"),
          .attention = positive("attention_multiplier"),
          .residual = positive("residual_multiplier"),
          .logit_divisor = positive("logits_scaling")};
}

CheckpointConfig::Yarn read_yarn(const Json& rope, std::size_t context_length) {
  refuse_if(
      !field(rope, "mscale").is_null() || !field(rope, "mscale_all_dim").is_null() || !field_or(rope, "truncate", true),
      "a variant of YaRN (`mscale` or `truncate`)");
  const auto at_least = [&](std::string_view key, float least) -> std::optional<float> {
    if (field(rope, key).is_null()) return std::nullopt;
    const float value = field(rope, key).get<float>();
    require_sound(std::isfinite(value) && value >= least, fmt::format("YaRN's '{}' is not {} or more", key, least));
    return value;
  };
  const std::optional<float> factor = at_least("factor", 1);
  require_sound(factor.has_value(), "YaRN's 'factor' is missing");
  return {.factor = *factor,
          .original_context = read_size(rope, "original_max_position_embeddings", context_length),
          .attention_factor = at_least("attention_factor", 1),
          .beta_fast = at_least("beta_fast", 0.001F),
          .beta_slow = at_least("beta_slow", 0.001F)};
}

// Older configs keep these fields at the top level, and any scaling under `rope_scaling`.
void read_rope(CheckpointConfig& config, const Json& text) {
  const Json& older = field(text, "rope_scaling");
  const Json& rope = older.is_null() ? field(text, "rope_parameters") : older;
  const auto type = field_or(rope, "rope_type", field_or<std::string>(rope, "type", "default"));
  refuse_if(type != "default" && type != "yarn", fmt::format("'{}' RoPE scaling", support::printable(type)));
  if (type == "yarn") config.yarn = read_yarn(rope, config.context_length);
  config.rope_base = field_or(rope, "rope_theta", field_or(text, "rope_theta", 10000.0F));
  require_sound(config.rope_base > 1, "'rope_theta' is not above 1");

  config.rotary_size = config.head_size;
  if (config.family.partial_rope) {
    const double share = field_or(rope, "partial_rotary_factor", field_or(text, "partial_rotary_factor", 0.25));
    require_sound(share > 0 && share <= 1, "'partial_rotary_factor' is not between 0 and 1");
    config.rotary_size = static_cast<std::size_t>(static_cast<double>(config.head_size) * share);
    const Json& listed = field(rope, "mrope_section");
    const auto sections = listed.is_null() ? std::vector<std::size_t>{11, 11, 10} : support::whole_numbers(listed);
    config.rope_sections.assign(sections.begin(), sections.end());
    config.rope_sections.resize(4);
  }
  require_sound(config.rotary_size % 2 == 0, "an odd number of each head's values rotate");
}

CheckpointConfig::Experts read_experts(const CheckpointFamily& family, const Json& text) {
  refuse_if(!field_or(text, "norm_topk_prob", family.normalises_routing), "expert weights that do not sum to 1");
  refuse_if(!field(text, "mlp_only_layers").empty() || read_count(text, "decoder_sparse_step", 1) != 1,
            "dense layers among its expert layers");
  CheckpointConfig::Experts experts{
      .count = read_count(text, text.contains("num_local_experts") ? "num_local_experts" : "num_experts"),
      .used = read_count(text, "num_experts_per_tok"),
      .width = whole_blocks(read_size(text, "moe_intermediate_size")),
  };
  require_sound(experts.used <= experts.count, "a token uses more experts than there are");
  if (family.shared_expert) experts.shared_width = whole_blocks(read_size(text, "shared_expert_intermediate_size"));
  return experts;
}

CheckpointConfig::DeltaNet read_delta_net(const Json& text) {
  const CheckpointConfig::DeltaNet net{
      .key_heads = read_count(text, "linear_num_key_heads"),
      .value_heads = read_count(text, "linear_num_value_heads"),
      .head_size = read_size(text, "linear_key_head_dim"),
      .conv_width = read_size(text, "linear_conv_kernel_dim"),
      .attention_interval = read_count(text, "full_attention_interval", 4),
  };
  refuse_if(read_size(text, "linear_value_head_dim") != net.head_size, "delta-net keys and values of different sizes");
  require_sound(net.value_heads % net.key_heads == 0, "the delta-net key heads do not divide the value heads");
  whole_blocks(net.value_heads * net.head_size);
  return net;
}

std::vector<bool> read_recurrent_layers(const CheckpointConfig& config, const Json& text) {
  std::vector<bool> recurrent(read_count(text, "num_hidden_layers"));
  const auto types = field_or<std::vector<std::string>>(text, "layer_types", {});
  require_sound(types.empty() || types.size() == recurrent.size(), "'layer_types' does not list every layer");
  for (std::size_t layer = 0; layer < recurrent.size(); ++layer) {
    if (types.empty()) {
      recurrent[layer] = config.delta_net && (layer + 1) % config.delta_net->attention_interval != 0;
    } else {
      recurrent[layer] = config.delta_net && types[layer] == "linear_attention";
      refuse_if(!recurrent[layer] && !is_attention(types[layer]),
                fmt::format("'{}' layers", support::printable(types[layer])));
    }
  }
  return recurrent;
}

// The first, where several are listed.
std::optional<std::size_t> read_token(const Json& text, std::string_view key, std::size_t vocabulary_size) {
  const Json& listed = field(text, key);
  const Json& token = listed.is_array() && !listed.empty() ? listed.front() : listed;
  if (!token.is_number_unsigned() || token >= vocabulary_size) return std::nullopt;
  return token.get<std::size_t>();
}

CheckpointConfig read_config(const Json& root) {
  const Json& text = field(root, "text_config").is_object() ? root["text_config"] : root;
  CheckpointConfig config{.family = read_family(root)};
  refuse_unsupported_features(root, text);
  if (config.family.shared_mlp) require_dense_granite(text);

  config.vocabulary_size = read_size(text, "vocab_size");
  config.context_length = read_size(text, "max_position_embeddings");
  config.hidden_size = whole_blocks(read_size(text, "hidden_size"));
  config.heads = read_count(text, "num_attention_heads");
  config.kv_heads = read_count(text, "num_key_value_heads", config.heads);
  require_sound(config.heads % config.kv_heads == 0, "the key-value heads do not divide the attention heads");
  config.head_size = whole_blocks(read_size(text, "head_dim", config.hidden_size / config.heads));
  require_sound(config.head_size > 0, "there are more heads than hidden values");
  read_rope(config, text);
  config.epsilon = field_or(text, "rms_norm_eps", 1e-6F);
  require_sound(config.epsilon > 0 && config.epsilon < 1, "'rms_norm_eps' is not between 0 and 1");
  config.tied_head = field_or(root, "tie_word_embeddings", false) || field_or(text, "tie_word_embeddings", false);

  if (config.family.experts) {
    config.experts = read_experts(config.family, text);
  } else {
    config.feed_forward_width =
        whole_blocks(read_size(text, config.family.shared_mlp ? "shared_intermediate_size" : "intermediate_size"));
  }
  if (config.family.multipliers) config.multipliers = read_multipliers(text);
  if (config.family.delta_net) config.delta_net = read_delta_net(text);
  config.recurrent_layers = read_recurrent_layers(config, text);
  config.begin_token = read_token(text, "bos_token_id", config.vocabulary_size);
  config.end_token = read_token(text, "eos_token_id", config.vocabulary_size);
  return config;
}
}  // namespace

CheckpointConfig read_checkpoint_config(std::string_view config_json) {
  return support::read_json(config_json, "config.json", read_config);
}
}  // namespace models
