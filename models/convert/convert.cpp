#include "models/convert/convert.h"

#include "engine/gguf/writer.h"
#include "models/convert/config.h"
#include "models/convert/safetensors.h"
#include "models/convert/tensor_plan.h"
#include "models/convert/tokenizer_keys.h"
#include "support/json.h"
#include "support/os/mapped_file.h"

namespace models {
namespace {
constexpr std::string_view config_name = "config.json";
constexpr std::string_view tokenizer = "tokenizer.json";
constexpr std::string_view tokenizer_config = "tokenizer_config.json";
constexpr std::string_view chat_template = "chat_template.jinja";
constexpr std::string_view generation_config = "generation_config.json";
constexpr std::size_t progress_step_bytes = 4 << 20;

void add_model_keys(engine::GgufMetadata& metadata, const CheckpointConfig& config, bool has_mtp) {
  const std::string prefix = std::string(config.family.architecture) + '.';
  const auto set = [&](const char* key, std::optional<std::size_t> value) {
    if (value) metadata.set_integer(prefix + key, *value);
  };
  std::vector<bool> recurrent_layers = config.recurrent_layers;
  if (has_mtp) {
    recurrent_layers.push_back(false);
    set("nextn_predict_layers", 1);
  }
  set("block_count", recurrent_layers.size());
  set("context_length", config.context_length);
  set("embedding_length", config.hidden_size);
  set("feed_forward_length", config.feed_forward_width);
  set("attention.head_count", config.heads);
  set("attention.head_count_kv", config.kv_heads);
  set("attention.key_length", config.head_size);
  set("attention.value_length", config.head_size);
  set("rope.dimension_count", config.rotary_size);
  metadata.set_number(prefix + "rope.freq_base", config.rope_base);
  metadata.set_number(prefix + "attention.layer_norm_rms_epsilon", config.epsilon);
  if (const auto& yarn = config.yarn) {
    const std::string scaling = prefix + "rope.scaling.";
    metadata.set_string(scaling + "type", "yarn");
    metadata.set_number(scaling + "factor", yarn->factor);
    metadata.set_integer(scaling + "original_context_length", yarn->original_context);
    if (yarn->attention_factor) metadata.set_number(scaling + "yarn_attn_factor", *yarn->attention_factor);
    if (yarn->beta_fast) metadata.set_number(scaling + "yarn_beta_fast", *yarn->beta_fast);
    if (yarn->beta_slow) metadata.set_number(scaling + "yarn_beta_slow", *yarn->beta_slow);
  }
  if (const auto& multipliers = config.multipliers) {
    metadata.set_number(prefix + "embedding_scale", multipliers->embedding);
    metadata.set_number(prefix + "attention.scale", multipliers->attention);
    metadata.set_number(prefix + "residual_scale", multipliers->residual);
    metadata.set_number(prefix + "logit_scale", multipliers->logit_divisor);
  }
  if (const auto& experts = config.experts) {
    set("expert_count", experts->count);
    set("expert_used_count", experts->used);
    set("expert_feed_forward_length", experts->width);
    set("expert_shared_feed_forward_length", experts->shared_width);
  }
  if (const auto& net = config.delta_net) {
    set("full_attention_interval", net->attention_interval);
    set("ssm.conv_kernel", net->conv_width);
    set("ssm.state_size", net->head_size);
    set("ssm.group_count", net->key_heads);
    set("ssm.time_step_rank", net->value_heads);
    set("ssm.inner_size", net->value_heads * net->head_size);
    metadata.set_flags(prefix + "attention.recurrent_layers", recurrent_layers);
    metadata.set_integers(prefix + "rope.dimension_sections", config.rope_sections);
  }
}

void add_general_keys(engine::GgufMetadata& metadata, const CheckpointConfig& config,
                      const std::filesystem::path& folder, const ConvertOptions& options) {
  constexpr std::uint32_t all_f32 = 0;
  constexpr std::uint32_t mostly_q8 = 7;
  metadata.set_string("general.architecture", config.family.architecture);
  metadata.set_string("general.name",
                      options.name.empty() ? std::filesystem::canonical(folder).filename().string() : options.name);
  metadata.set_integer("general.file_type", options.type == kernels::WeightType::f32 ? all_f32 : mostly_q8);
  metadata.set_integer("general.quantization_version", 2);
}

void add_sampling_keys(engine::GgufMetadata& metadata, const support::Json& config) {
  if (const support::Json& top_k = support::field(config, "top_k"); top_k.is_number_unsigned())
    metadata.set_integer("general.sampling.top_k", top_k.get<std::uint32_t>());
  for (const auto& [theirs, ours] : {std::pair{"temperature", "temp"},
                                     {"top_p", "top_p"},
                                     {"min_p", "min_p"},
                                     {"repetition_penalty", "penalty_repeat"}}) {
    if (const support::Json& value = support::field(config, theirs); value.is_number())
      metadata.set_number(std::string("general.sampling.") + ours, value.get<float>());
  }
}

std::optional<std::string> read_if_present(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  return std::string(support::MappedFile(path).text());
}

void write_with_progress(const std::filesystem::path& output, engine::GgufMetadata metadata,
                         std::vector<engine::GgufTensorSource> tensors, const ConvertOptions& options) {
  std::size_t total = 0;
  std::size_t done = 0;
  std::size_t reported = 0;
  for (engine::GgufTensorSource& tensor : tensors) {
    total += tensor.bytes();
    tensor.write = [&, write = std::move(tensor.write)](const engine::ByteSink& sink) {
      write([&](std::span<const std::byte> piece) {
        sink(piece);
        done += piece.size();
        if (options.progress && (done == total || done - reported >= progress_step_bytes)) {
          reported = done;
          options.progress(done, total);
        }
      });
    };
  }
  engine::write_gguf(output, std::move(metadata), tensors);
}
}  // namespace

bool is_checkpoint_file(std::string_view path) {
  return path == config_name || path == tokenizer || path == tokenizer_config || path == chat_template ||
         path == generation_config || path == safetensors_index || is_safetensors_name(path);
}

void require_convertible_config(std::string_view config_json) {
  static_cast<void>(read_checkpoint_config(config_json));
}

void require_convertible_tokenizer(std::string_view tokenizer_json) { identify_split(tokenizer_json); }

void convert_checkpoint(const std::filesystem::path& folder, const std::filesystem::path& output,
                        const ConvertOptions& options) {
  const CheckpointConfig config = read_checkpoint_config(support::MappedFile(folder / config_name).text());
  const Safetensors checkpoint(folder);
  TensorPlan plan = plan_tensors(config, checkpoint, options.type);

  engine::GgufMetadata metadata;
  add_general_keys(metadata, config, folder, options);
  add_model_keys(metadata, config, plan.has_mtp);
  support::read_json(read_if_present(folder / generation_config).value_or("{}"), std::string(generation_config),
                     [&](const support::Json& advice) { add_sampling_keys(metadata, advice); });
  if (const auto chat = read_if_present(folder / chat_template)) metadata.set_string("tokenizer.chat_template", *chat);
  add_tokenizer_keys(metadata, config, support::MappedFile(folder / tokenizer).text(),
                     read_if_present(folder / tokenizer_config).value_or("{}"));
  write_with_progress(output, std::move(metadata), std::move(plan.tensors), options);
}
}  // namespace models
