#include "models/convert/tensor_plan.h"

#include <fmt/format.h>

#include <cmath>

#include "models/convert/rows.h"
#include "support/error.h"
#include "support/text/printable.h"

namespace models {
namespace {
using Shape = std::vector<std::size_t>;

// The name that the tensor would have in a text-only model, less its `model.`.
std::string plain_name(std::string_view name) {
  for (const std::string_view prefix : {"language_model.", "model.", "language_model."}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::string(name);
}

// Hugging Face groups the value heads of one key head; GGUF gives value head j the key head j mod key_heads.
// Each head is `span` places long, and the first begins at `start`.
Origin value_head_order(const CheckpointConfig::DeltaNet& net, std::size_t span, std::size_t start = 0) {
  return [=](std::size_t place) {
    if (place < start) return place;
    const std::size_t slot = (place - start) / span;
    const std::size_t head = slot % net.key_heads * (net.value_heads / net.key_heads) + slot / net.key_heads;
    return start + head * span + (place - start) % span;
  };
}

// RoPE's pair (j, j + size/2) of each head becomes (2j, 2j + 1).
Origin interleaved_order(std::size_t head_size) {
  return [=](std::size_t row) { return row - row % head_size + row % 2 * (head_size / 2) + row % head_size / 2; };
}

// In its methods, `to` is a name or the start of one in GGUF, and `from` in the checkpoint.
class Planner {
 public:
  Planner(const CheckpointConfig& config, const Safetensors& checkpoint, kernels::WeightType matrix_type)
      : config_(config), hidden_(config.hidden_size), matrix_type_(matrix_type) {
    for (const auto& [name, tensor] : checkpoint.tensors) {
      if (name.find("visual.") == name.npos && !name.ends_with(".inv_freq")) unused_.emplace(plain_name(name), &tensor);
    }
  }

  TensorPlan plan() && {
    add_matrix("token_embd", matrix("embed_tokens", config_.vocabulary_size, hidden_));
    const std::size_t layers = config_.recurrent_layers.size();
    for (std::size_t layer = 0; layer < layers; ++layer) {
      add_layer(fmt::format("blk.{}.", layer), fmt::format("layers.{}.", layer), config_.recurrent_layers[layer]);
    }
    add_norm("output_norm", "norm", hidden_);
    if (!config_.tied_head || unused_.contains("lm_head.weight")) {
      add_matrix("output", matrix("lm_head", config_.vocabulary_size, hidden_));
    }
    // Fine-tuning drops the MTP layer but leaves it in the config, so only the tensors can tell.
    const bool has_mtp = config_.family.mtp && unused_.contains("mtp.fc.weight");
    if (has_mtp) add_mtp(fmt::format("blk.{}.", layers));

    if (!unused_.empty()) {
      throw support::Error(fmt::format("the checkpoint's tensor '{}' has no place in a {} model",
                                       support::printable(unused_.begin()->first), config_.family.architecture),
                           "choose a checkpoint of the unmodified architecture");
    }
    return {std::move(tensors_), has_mtp};
  }

 private:
  const StoredTensor& take(const std::string& from, const Shape& shape) {
    const auto taken = unused_.extract(from);
    constexpr auto hint = "fetch config.json and all the weights from one upload";
    if (taken.empty()) throw support::Error(fmt::format("the checkpoint lacks the tensor '{}'", from), hint);
    if (taken.mapped()->shape != shape) {
      throw support::Error(fmt::format("tensor '{}' has the shape [{}], but config.json implies [{}]", from,
                                       fmt::join(taken.mapped()->shape, ", "), fmt::join(shape, ", ")),
                           hint);
    }
    return *taken.mapped();
  }

  TensorRows rows(const std::string& from, const Shape& shape) { return stored_rows(take(from, shape), shape); }
  TensorRows matrix(const std::string& from, std::size_t outputs, std::size_t inputs) {
    return rows(from + ".weight", {outputs, inputs});
  }

  void add_matrix(const std::string& to, TensorRows rows) {
    tensors_.push_back(encoded(to + ".weight", std::move(rows), matrix_type_));
  }
  void add_floats(const std::string& to, TensorRows rows) {
    tensors_.push_back(encoded(to, std::move(rows), kernels::WeightType::f32));
  }

  void add_norm(const std::string& to, const std::string& from, std::size_t size) {
    TensorRows scale = rows(from + ".weight", {size});
    if (config_.family.zero_centred_norms)
      scale = with_values(std::move(scale), [](float weight) { return weight + 1; });
    add_floats(to + ".weight", std::move(scale));
  }

  void add_layer(const std::string& to, const std::string& from, bool recurrent) {
    add_norm(to + "attn_norm", from + "input_layernorm", hidden_);
    if (recurrent) {
      add_delta_net(to, from + "linear_attn.");
    } else {
      add_attention(to, from + "self_attn.");
    }
    add_norm(to + std::string(config_.family.feed_forward_norm), from + "post_attention_layernorm", hidden_);
    if (config_.experts) {
      add_experts(to, from + "mlp.");
    } else if (config_.family.shared_mlp) {
      add_fused_feed_forward(to, from + "shared_mlp.", *config_.feed_forward_width);
    } else {
      add_feed_forward(to, "", from + "mlp.", *config_.feed_forward_width);
    }
  }

  void add_attention(const std::string& to, const std::string& from) {
    const std::size_t queries = config_.heads * config_.head_size;
    const std::size_t keys = config_.kv_heads * config_.head_size;
    const std::size_t gates = config_.family.attention_gate ? queries : 0;
    for (const auto& [part, outputs] : {std::pair{'q', queries + gates}, {'k', keys}, {'v', keys}}) {
      const std::string target = fmt::format("{}attn_{}", to, part);
      const std::string source = fmt::format("{}{}_proj", from, part);
      TensorRows weights = matrix(source, outputs, hidden_);
      if (config_.family.interleaved_rope && part != 'v') {
        weights = with_rows_from(std::move(weights), interleaved_order(config_.head_size));
      }
      add_matrix(target, std::move(weights));
      if (config_.family.biases) add_floats(target + ".bias", rows(source + ".bias", {outputs}));
    }
    if (config_.family.head_norms) {
      add_norm(to + "attn_q_norm", from + "q_norm", config_.head_size);
      add_norm(to + "attn_k_norm", from + "k_norm", config_.head_size);
    }
    add_matrix(to + "attn_output", matrix(from + "o_proj", hidden_, queries));
  }

  void add_delta_net(const std::string& to, const std::string& from) {
    const CheckpointConfig::DeltaNet& net = *config_.delta_net;
    const std::size_t values = net.value_heads * net.head_size;
    const std::size_t channels = 2 * net.key_heads * net.head_size + values;
    const Origin by_head = value_head_order(net, 1);
    const Origin by_value = value_head_order(net, net.head_size);
    const Origin by_channel = value_head_order(net, net.head_size, channels - values);

    add_matrix(to + "attn_qkv", with_rows_from(matrix(from + "in_proj_qkv", channels, hidden_), by_channel));
    add_matrix(to + "attn_gate", with_rows_from(matrix(from + "in_proj_z", values, hidden_), by_value));
    add_matrix(to + "ssm_alpha", with_rows_from(matrix(from + "in_proj_a", net.value_heads, hidden_), by_head));
    add_matrix(to + "ssm_beta", with_rows_from(matrix(from + "in_proj_b", net.value_heads, hidden_), by_head));
    const StoredTensor& conv = take(from + "conv1d.weight", {channels, 1, net.conv_width});
    add_floats(to + "ssm_conv1d.weight", with_rows_from(stored_rows(conv, {channels, net.conv_width}), by_channel));
    const TensorRows decay =
        with_values(rows(from + "A_log", {net.value_heads}), [](float log) { return -std::exp(log); });
    add_floats(to + "ssm_a", with_columns_from(decay, by_head));
    add_floats(to + "ssm_dt.bias", with_columns_from(rows(from + "dt_bias", {net.value_heads}), by_head));
    // This norm is never zero-centred.
    add_floats(to + "ssm_norm.weight", rows(from + "norm.weight", {net.head_size}));
    add_matrix(to + "ssm_out", with_columns_from(matrix(from + "out_proj", hidden_, values), by_value));
  }

  void add_feed_forward(const std::string& to, const std::string& suffix, const std::string& from, std::size_t width) {
    add_matrix(to + "ffn_gate" + suffix, matrix(from + "gate_proj", width, hidden_));
    add_matrix(to + "ffn_up" + suffix, matrix(from + "up_proj", width, hidden_));
    add_matrix(to + "ffn_down" + suffix, matrix(from + "down_proj", hidden_, width));
  }

  // The input matrix has the gate rows, then the up rows.
  void add_fused_feed_forward(const std::string& to, const std::string& from, std::size_t width) {
    const TensorRows half = stored_rows(take(from + "input_linear.weight", {2 * width, hidden_}), {width, hidden_});
    add_matrix(to + "ffn_gate", half);
    add_matrix(to + "ffn_up", with_rows_from(half, [=](std::size_t row) { return row + width; }));
    add_matrix(to + "ffn_down", matrix(from + "output_linear", hidden_, width));
  }

  void add_experts(const std::string& to, const std::string& from) {
    const CheckpointConfig::Experts& experts = *config_.experts;
    add_floats(to + "ffn_gate_inp.weight", matrix(from + "gate", experts.count, hidden_));
    if (unused_.contains(from + "experts.gate_up_proj")) {
      add_fused_experts(to, from + "experts.", experts.count, experts.width);
    } else {
      add_matrix(to + "ffn_gate_exps", separate_experts(from, "gate_proj", experts.width, hidden_));
      add_matrix(to + "ffn_up_exps", separate_experts(from, "up_proj", experts.width, hidden_));
      add_matrix(to + "ffn_down_exps", separate_experts(from, "down_proj", hidden_, experts.width));
    }
    if (experts.shared_width) {
      add_floats(to + "ffn_gate_inp_shexp.weight", matrix(from + "shared_expert_gate", 1, hidden_));
      add_feed_forward(to, "_shexp", from + "shared_expert.", *experts.shared_width);
    }
  }

  // Each expert has its gate rows, then its up rows.
  void add_fused_experts(const std::string& to, const std::string& from, std::size_t count, std::size_t width) {
    const TensorRows half =
        stored_rows(take(from + "gate_up_proj", {count, 2 * width, hidden_}), {count, width, hidden_});
    add_matrix(to + "ffn_gate_exps", with_rows_from(half, [=](std::size_t row) { return row + row / width * width; }));
    add_matrix(to + "ffn_up_exps",
               with_rows_from(half, [=](std::size_t row) { return row + (row / width + 1) * width; }));
    add_matrix(to + "ffn_down_exps", rows(from + "down_proj", {count, hidden_, width}));
  }

  TensorRows separate_experts(const std::string& from, std::string_view part, std::size_t outputs, std::size_t inputs) {
    std::vector<TensorRows> matrices;
    while (matrices.size() < config_.experts->count) {
      matrices.push_back(matrix(fmt::format("{}experts.{}.{}", from, matrices.size(), part), outputs, inputs));
    }
    return stacked(std::move(matrices));
  }

  void add_mtp(const std::string& to) {
    add_norm(to + "nextn.enorm", "mtp.pre_fc_norm_embedding", hidden_);
    add_norm(to + "nextn.hnorm", "mtp.pre_fc_norm_hidden", hidden_);
    add_matrix(to + "nextn.eh_proj", matrix("mtp.fc", hidden_, 2 * hidden_));
    add_layer(to, "mtp.layers.0.", false);
    add_norm(to + "nextn.shared_head_norm", "mtp.norm", hidden_);
  }

  const CheckpointConfig& config_;
  std::size_t hidden_;
  kernels::WeightType matrix_type_;
  std::map<std::string, const StoredTensor*> unused_;
  std::vector<engine::GgufTensorSource> tensors_;
};
}  // namespace

TensorPlan plan_tensors(const CheckpointConfig& config, const Safetensors& checkpoint,
                        kernels::WeightType matrix_type) {
  return Planner(config, checkpoint, matrix_type).plan();
}
}  // namespace models
