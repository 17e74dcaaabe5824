#include "engine/model/weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/model/tensor_reader.h"
#include "support/error.h"

namespace engine {
namespace {
TensorReader block_reader(const Gguf& file, std::size_t index) {
  return TensorReader(file, fmt::format("blk.{}.", index));
}

AttentionWeights read_attention(const TensorReader& block, const Hyperparameters& h) {
  const std::size_t queries = h.heads * h.query_stride();
  const std::size_t keys = h.kv_heads * h.head_size;
  const bool normed = h.architecture.head_norms;
  return {.query = block.matrix("attn_q.weight", queries, h.width),
          .key = block.matrix("attn_k.weight", keys, h.width),
          .value = block.matrix("attn_v.weight", keys, h.width),
          .output = block.matrix("attn_output.weight", h.width, h.heads * h.head_size),
          .query_bias = block.optional_floats("attn_q.bias", queries),
          .key_bias = block.optional_floats("attn_k.bias", keys),
          .value_bias = block.optional_floats("attn_v.bias", keys),
          .output_bias = block.optional_floats("attn_output.bias", h.width),
          .query_norm = normed ? block.floats("attn_q_norm.weight", h.head_size) : Floats(),
          .key_norm = normed ? block.floats("attn_k_norm.weight", h.head_size) : Floats()};
}

DeltaNetWeights read_delta_net(const TensorReader& block, const Hyperparameters& h) {
  const kernels::DeltaNetShape& shape = h.delta_net;
  const Floats by_channel = block.floats("ssm_conv1d.weight", shape.conv_taps, shape.channels());
  Floats by_tap(by_channel.size());
  for (std::size_t i = 0; i < by_tap.size(); ++i) {
    by_tap[i % shape.conv_taps * shape.channels() + i / shape.conv_taps] = by_channel[i];
  }
  return {.qkv = block.matrix("attn_qkv.weight", shape.channels(), h.width),
          .alpha = block.matrix("ssm_alpha.weight", shape.value_heads, h.width),
          .beta = block.matrix("ssm_beta.weight", shape.value_heads, h.width),
          .gate = block.matrix("attn_gate.weight", shape.value_width(), h.width),
          .output = block.matrix("ssm_out.weight", h.width, shape.value_width()),
          .conv = std::move(by_tap),
          .decay_rate = block.floats("ssm_a", shape.value_heads),
          .decay_bias = block.floats("ssm_dt.bias", shape.value_heads),
          .norm = block.floats("ssm_norm.weight", shape.head_size)};
}

FeedForwardWeights read_feed_forward(const TensorReader& block, const Hyperparameters& h, const std::string& suffix) {
  const std::size_t hidden = block.outputs_of("ffn_gate" + suffix);
  return {.gate = block.matrix("ffn_gate" + suffix, hidden, h.width),
          .up = block.matrix("ffn_up" + suffix, hidden, h.width),
          .down = block.matrix("ffn_down" + suffix, h.width, hidden)};
}

kernels::Experts read_experts(const TensorReader& block, const Hyperparameters& h) {
  kernels::Experts experts{.used = h.experts_used};
  if (block.has("ffn_gate_up_exps.weight")) {
    const std::size_t hidden = block.outputs_of("ffn_gate_up_exps.weight") / 2;
    const Matrix both = block.stack("ffn_gate_up_exps.weight", h.experts, 2 * hidden, h.width).first;
    experts.gate = {both.slice(0, hidden), h.experts, both.outputs};
    experts.up = {both.slice(hidden, hidden), h.experts, both.outputs};
  } else {
    const std::size_t hidden = block.outputs_of("ffn_gate_exps.weight");
    experts.gate = block.stack("ffn_gate_exps.weight", h.experts, hidden, h.width);
    experts.up = block.stack("ffn_up_exps.weight", h.experts, hidden, h.width);
  }
  experts.down = block.stack("ffn_down_exps.weight", h.experts, h.width, experts.gate.first.outputs);
  return experts;
}

MixtureWeights read_mixture(const TensorReader& block, const Hyperparameters& h) {
  MixtureWeights mixture{.router = block.matrix("ffn_gate_inp.weight", h.experts, h.width),
                         .experts = read_experts(block, h)};
  if (h.architecture.hybrid) {
    mixture.shared = {read_feed_forward(block, h, "_shexp.weight"),
                      block.matrix("ffn_gate_inp_shexp.weight", 1, h.width)};
  }
  return mixture;
}

LayerWeights read_layer(const TensorReader& block, const Hyperparameters& h, bool recurrent) {
  LayerWeights layer;
  layer.mixer_norm = block.floats("attn_norm.weight", h.width);
  if (recurrent) {
    layer.mixer = read_delta_net(block, h);
  } else {
    layer.mixer = read_attention(block, h);
  }
  layer.feed_forward_norm =
      block.floats(h.architecture.hybrid ? "post_attention_norm.weight" : "ffn_norm.weight", h.width);
  if (h.experts > 0) {
    layer.feed_forward = read_mixture(block, h);
  } else {
    layer.feed_forward = read_feed_forward(block, h, ".weight");
  }
  return layer;
}

std::vector<double> read_rotary_frequencies(const TensorReader& top, const Hyperparameters& h) {
  std::vector<double> frequencies(h.rotary_size / 2);
  const Floats divisors = top.optional_floats("rope_freqs.weight", frequencies.size());
  for (std::size_t j = 0; j < frequencies.size(); ++j) {
    frequencies[j] = std::pow(h.rotary_base, -2.0 * j / h.rotary_size) / (divisors.empty() ? 1 : divisors[j]);
  }
  return frequencies;
}
}  // namespace

Weights read_trunk(const Gguf& file, const Hyperparameters& h) {
  const auto in_first_block = [](const GgufTensor& tensor) { return tensor.name.starts_with("blk.0."); };
  if (std::ranges::none_of(file.tensors(), in_first_block) &&
      block_reader(file, h.layers()).has("nextn.eh_proj.weight")) {
    throw support::Error(file.path().string() + " holds only an MTP layer",
                         "set `model` to the model's main file, and keep this one beside it");
  }
  const TensorReader top(file);
  const std::size_t vocabulary = top.outputs_of("token_embd.weight");
  Weights weights{.embedding = top.matrix("token_embd.weight", vocabulary, h.width),
                  .rotary_frequencies = read_rotary_frequencies(top, h),
                  .final_norm = top.floats("output_norm.weight", h.width)};
  weights.head = top.has("output.weight") ? top.matrix("output.weight", vocabulary, h.width) : weights.embedding;
  for (std::size_t i = 0; i < h.layers(); ++i)
    weights.layers.push_back(read_layer(block_reader(file, i), h, h.recurrent[i]));
  return weights;
}

std::optional<MtpWeights> read_mtp(const Gguf& file, const Hyperparameters& h, const Weights& trunk) {
  const TensorReader block = block_reader(file, h.layers());
  if (!h.architecture.hybrid || !block.has("nextn.eh_proj.weight")) return std::nullopt;
  const auto own_or = [&](std::string_view name, const Matrix& trunks) {
    return block.has(name) ? block.matrix(name, trunks.outputs, trunks.inputs) : trunks;
  };
  const Floats final_norm = block.optional_floats("nextn.shared_head_norm.weight", h.width);
  return MtpWeights{.embedding = own_or("nextn.embed_tokens.weight", trunk.embedding),
                    .embedding_norm = block.floats("nextn.enorm.weight", h.width),
                    .hidden_norm = block.floats("nextn.hnorm.weight", h.width),
                    .combine = block.matrix("nextn.eh_proj.weight", h.width, 2 * h.width),
                    .layer = read_layer(block, h, /*recurrent=*/false),
                    .final_norm = final_norm.empty() ? trunk.final_norm : final_norm,
                    .head = own_or("nextn.shared_head_head.weight", trunk.head)};
}
}  // namespace engine
