#include "engine/model/weights.h"

#include <fmt/core.h>

#include <algorithm>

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
  AttentionWeights w{.output = block.matrix("attn_output.weight", h.width, h.heads * h.head_size),
                     .output_bias = block.optional_floats("attn_output.bias", h.width)};
  // llama.cpp's `--fuse-qkv` stacks the three matrices, and their biases.
  if (block.has("attn_qkv.weight")) {
    const Matrix fused = block.matrix("attn_qkv.weight", queries + 2 * keys, h.width);
    w.query = fused.slice(0, queries);
    w.key = fused.slice(queries, keys);
    w.value = fused.slice(queries + keys, keys);
  } else {
    w.query = block.matrix("attn_q.weight", queries, h.width);
    w.key = block.matrix("attn_k.weight", keys, h.width);
    w.value = block.matrix("attn_v.weight", keys, h.width);
  }
  if (block.has("attn_qkv.bias")) {
    const Floats fused = block.floats("attn_qkv.bias", queries + 2 * keys);
    w.query_bias.assign(fused.data(), &fused[queries]);
    w.key_bias.assign(&fused[queries], &fused[queries + keys]);
    w.value_bias.assign(&fused[queries + keys], fused.data() + fused.size());
  } else {
    w.query_bias = block.optional_floats("attn_q.bias", queries);
    w.key_bias = block.optional_floats("attn_k.bias", keys);
    w.value_bias = block.optional_floats("attn_v.bias", keys);
  }
  if (h.architecture.head_norms) {
    w.query_norm = block.floats("attn_q_norm.weight", h.head_size);
    w.key_norm = block.floats("attn_k_norm.weight", h.head_size);
  }
  return w;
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
  if (h.architecture.shared_expert) {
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
  layer.feed_forward_norm = block.floats(h.architecture.feed_forward_norm, h.width);
  if (h.experts > 0) {
    layer.feed_forward = read_mixture(block, h);
  } else {
    layer.feed_forward = read_feed_forward(block, h, ".weight");
  }
  return layer;
}

std::vector<double> read_rotary_frequencies(const TensorReader& top, const Hyperparameters& h) {
  std::vector<double> frequencies = h.rope.frequencies();
  const Floats divisors = top.optional_floats("rope_freqs.weight", frequencies.size());
  for (std::size_t j = 0; j < divisors.size(); ++j) frequencies[j] /= divisors[j];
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
  if (!h.architecture.mtp || !block.has("nextn.eh_proj.weight")) return std::nullopt;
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
