// Whole models of a few kilobytes and of any shape, small enough to be cut at every byte and fuzzed.
#pragma once

#include <random>

#include "kernels/half.h"
#include "tests/engine/model_files.h"

namespace engine::test {
// One attention layer; or, if hybrid, a delta net, an attention layer and an MTP layer, each with two experts.
struct TinyModel {
  bool hybrid = false;
  std::size_t width = 8;
  std::size_t hidden = 4;
  std::size_t conv_taps = 2;
  bool quantised = false;  // The feed-forward matrices are Q8_0.

  std::filesystem::path save(const std::filesystem::path& path) const {
    std::vector<GgufTensorSource> tensors;
    const auto add = [&](const std::string& name, const std::vector<std::size_t>& dims) {
      const bool in_blocks = quantised && dims.size() == 3;
      GgufTensorSource tensor{name, in_blocks ? kernels::WeightType::q8_0 : kernels::WeightType::f16, dims};
      std::vector<std::uint16_t> halves(tensor.bytes() / 2);
      std::minstd_rand random(tensors.size() + 1);
      for (std::uint16_t& half : halves) half = kernels::to_half(static_cast<float>(random() % 200) / 200 - 0.5F);
      tensor.write = [halves](const ByteSink& sink) { sink(std::as_bytes(std::span(halves))); };
      tensors.push_back(std::move(tensor));
    };
    add("token_embd.weight", {width, tokens});
    add("output_norm.weight", {width});
    for (int layer = 0; layer < (hybrid ? 3 : 1); ++layer) {
      for (const auto& [name, dims] : layer_tensors(layer)) add("blk." + std::to_string(layer) + "." + name, dims);
    }
    write_gguf(path, keys(), tensors);
    return path;
  }

  static constexpr std::size_t tokens = 8;
  static constexpr std::size_t head = 16;
  using Shapes = std::map<std::string, std::vector<std::size_t>>;

  [[nodiscard]] Shapes layer_tensors(int layer) const {
    Shapes shapes = {{"attn_norm.weight", {width}}};
    if (hybrid && layer == 0) {
      shapes.insert({{"attn_qkv.weight", {width, 3 * head}},
                     {"attn_gate.weight", {width, head}},
                     {"ssm_alpha.weight", {width}},
                     {"ssm_beta.weight", {width}},
                     {"ssm_conv1d.weight", {conv_taps, 3 * head}},
                     {"ssm_a", {1}},
                     {"ssm_dt.bias", {1}},
                     {"ssm_norm.weight", {head}},
                     {"ssm_out.weight", {head, width}}});
    } else {
      shapes.insert({{"attn_q.weight", {width, hybrid ? 2 * head : head}},
                     {"attn_k.weight", {width, head}},
                     {"attn_v.weight", {width, head}},
                     {"attn_output.weight", {head, width}}});
      if (hybrid) shapes.insert({{"attn_q_norm.weight", {head}}, {"attn_k_norm.weight", {head}}});
    }
    const auto add_feed_forward = [&](const std::string& suffix, std::size_t count) {
      shapes["ffn_gate" + suffix] = shapes["ffn_up" + suffix] = {width, hidden, count};
      shapes["ffn_down" + suffix] = {hidden, width, count};
    };
    add_feed_forward(hybrid ? "_shexp.weight" : ".weight", 1);
    shapes[hybrid ? "post_attention_norm.weight" : "ffn_norm.weight"] = {width};
    if (!hybrid) return shapes;
    add_feed_forward("_exps.weight", 2);
    shapes["ffn_gate_inp.weight"] = {width, 2};
    shapes["ffn_gate_inp_shexp.weight"] = {width};
    if (layer < 2) return shapes;
    shapes["nextn.enorm.weight"] = shapes["nextn.hnorm.weight"] = {width};
    shapes["nextn.eh_proj.weight"] = {2 * width, width};
    return shapes;
  }

  [[nodiscard]] GgufMetadata keys() const {
    const std::string architecture = hybrid ? "qwen35moe" : "llama";
    std::map<std::string, std::size_t> sizes = {{".embedding_length", width},
                                                {".context_length", 256},
                                                {".block_count", hybrid ? 3 : 1},
                                                {".attention.head_count", 1},
                                                {".attention.key_length", head}};
    if (hybrid) {
      sizes.insert({{".nextn_predict_layers", 1},
                    {".full_attention_interval", 2},
                    {".expert_count", 2},
                    {".expert_used_count", 1},
                    {".ssm.group_count", 1},
                    {".ssm.time_step_rank", 1},
                    {".ssm.state_size", head},
                    {".ssm.inner_size", head},
                    {".ssm.conv_kernel", conv_taps}});
    }
    GgufMetadata metadata;
    for (const auto& [key, size] : sizes) metadata.set_integer(architecture + key, size);
    metadata.set_number(architecture + ".attention.layer_norm_rms_epsilon", 1e-6F);
    metadata.set_string("general.architecture", architecture);
    metadata.set_string("tokenizer.ggml.model", "gpt2");
    metadata.set_string("tokenizer.ggml.pre", "qwen2");
    metadata.set_strings("tokenizer.ggml.tokens", {"a", "b", "Ġ", "ab", "Ġab", "Ċ", "<|endoftext|>", "[PAD]"});
    metadata.set_integers("tokenizer.ggml.token_type", {1, 1, 1, 1, 1, 1, 3, 5});
    metadata.set_strings("tokenizer.ggml.merges", {"a b", "Ġ ab"});
    metadata.set_integer("tokenizer.ggml.eos_token_id", 6);
    return metadata;
  }
};
}  // namespace engine::test
