#include "engine/model/hyperparameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>

#include "engine/gguf/gguf.h"
#include "support/error.h"
#include "support/text/printable.h"

namespace engine {
namespace {
// Experts, biases and a tied head need no entry: the file's keys and tensors show them.
constexpr std::array architectures = {
    Architecture{.name = "qwen35moe",
                 .feed_forward_norm = "post_attention_norm.weight",
                 .head_norms = true,
                 .delta_net = true,
                 .attention_gate = true,
                 .shared_expert = true,
                 .mtp = true},
    Architecture{.name = "qwen35",
                 .feed_forward_norm = "post_attention_norm.weight",
                 .head_norms = true,
                 .delta_net = true,
                 .attention_gate = true,
                 .mtp = true},
    Architecture{.name = "qwen3moe", .head_norms = true},
    Architecture{.name = "qwen3", .head_norms = true},
    Architecture{.name = "qwen2"},
    Architecture{.name = "llama", .rotary_pairs = kernels::RotaryPairs::neighbours},
    Architecture{.name = "granite", .rotary_pairs = kernels::RotaryPairs::neighbours, .multipliers = true},
};

// Far above any real model, and low enough that no product of sizes can overflow.
constexpr std::int64_t largest_size = 1 << 16;
constexpr std::int64_t largest_context = 1 << 30;

Architecture find_architecture(const Gguf& file) {
  const std::string_view name = file.string("general.architecture").value_or("");
  const auto* found = std::ranges::find(architectures, name, &Architecture::name);
  if (found != architectures.end()) return *found;
  if (name == "granitehybrid" || name == "granitemoe") {
    throw support::Error(fmt::format("{} is a Granite with Mamba layers or experts ('{}'), which foretype cannot run",
                                     file.path().string(), name),
                         "choose a dense Granite, such as granite-4.0-350m, granite-4.0-1b or granite-4.0-micro");
  }
  std::array<std::string_view, architectures.size()> names;
  std::ranges::transform(architectures, names.begin(), &Architecture::name);
  throw support::Error(
      fmt::format("{} has the architecture '{}', which foretype cannot run", file.path().string(),
                  support::printable(name)),
      fmt::format("choose a model that is one of {}; `foretype models` lists some", fmt::join(names, ", ")));
}

// The keys under the architecture's prefix.
class Keys {
 public:
  Keys(const Gguf& file, std::string_view architecture) : file_(file), architecture_(architecture) {}

  [[nodiscard]] std::string name(std::string_view key) const { return fmt::format("{}.{}", architecture_, key); }

  void require(bool holds, std::string_view key, std::string_view problem) const {
    if (holds) return;
    throw support::Error(fmt::format("in {}, {} {}", file_.path().string(), name(key), problem),
                         "fetch or convert the model again, or choose another");
  }

  // Zero is a valid value only where it is also the fallback.
  [[nodiscard]] std::size_t size(std::string_view key, std::optional<std::size_t> fallback = {},
                                 std::int64_t largest = largest_size) const {
    const std::optional<std::int64_t> value = file_.integer(name(key));
    require(value || fallback, key, "is missing");
    if (!value) return *fallback;
    require(*value >= (fallback == 0U ? 0 : 1) && *value <= largest, key, fmt::format("is {}, out of range", *value));
    return *value;
  }

  // For a size that a file may state once, or once for each layer.
  [[nodiscard]] std::size_t size_of_every_layer(std::string_view key, std::size_t fallback) const {
    if (!file_.is_array(name(key))) return size(key, fallback);
    const std::vector<std::int64_t> sizes = *file_.integers(name(key));
    require(!sizes.empty() && std::ranges::count(sizes, sizes.front()) == std::ssize(sizes), key,
            "is not the same for every layer");
    require(sizes.front() >= 1 && sizes.front() <= largest_size, key,
            fmt::format("is {}, out of range", sizes.front()));
    return sizes.front();
  }

  [[nodiscard]] double positive(std::string_view key, std::optional<double> fallback = {}) const {
    const double value = file_.number(name(key)).value_or(fallback.value_or(0));
    require(std::isfinite(value) && value > 0, key, "is missing or not a positive number");
    return value;
  }

  void require_head_size(std::size_t size, std::string_view key) const {
    require(size > 0 && size % kernels::head_size_step == 0, key,
            fmt::format("is {}, but head sizes must be multiples of {}", size, kernels::head_size_step));
  }

 private:
  const Gguf& file_;
  std::string_view architecture_;
};

void read_attention(Hyperparameters& h, const Keys& keys) {
  h.heads = keys.size("attention.head_count");
  h.kv_heads = keys.size_of_every_layer("attention.head_count_kv", h.heads);
  keys.require(h.heads % h.kv_heads == 0, "attention.head_count_kv", "does not divide the number of heads");
  h.head_size = keys.size("attention.key_length", h.width / h.heads);
  keys.require_head_size(h.head_size, "attention.key_length");
  keys.require(keys.size("attention.value_length", h.head_size) == h.head_size, "attention.value_length",
               "differs from the key length");
}

void read_yarn(Hyperparameters& h, const Gguf& file, const Keys& keys) {
  const Yarn yarn{
      .factor = keys.positive("rope.scaling.factor"),
      .original_context = keys.size("rope.scaling.original_context_length", h.context_tokens, largest_context),
      .beta_fast = keys.positive("rope.scaling.yarn_beta_fast", 32),
      .beta_slow = keys.positive("rope.scaling.yarn_beta_slow", 1)};
  const double stretched = static_cast<double>(yarn.original_context) * yarn.factor;
  keys.require(yarn.factor >= 1 && stretched <= largest_context, "rope.scaling.factor", "is out of range");
  keys.require(h.rope.base > 1, "rope.freq_base", "is not above 1");
  for (const auto& [key, neutral] :
       {std::pair{"rope.scaling.yarn_ext_factor", 1}, {"rope.scaling.yarn_log_multiplier", 0}}) {
    keys.require(file.number(keys.name(key)).value_or(neutral) == neutral, key,
                 "asks for a variant of YaRN that foretype lacks");
  }
  h.rope.yarn = yarn;
  // Qwen's instructions turn YaRN on without raising the context length.
  h.context_tokens = std::max(h.context_tokens, static_cast<std::size_t>(stretched));

  // llama.cpp's converter writes two settings to this key. transformers' `attention_factor` replaces the paper's
  // magnitude. A value below 1 is vLLM's `attn_factor`, which both transformers and llama.cpp ignore.
  const double usual = 1 + 0.1 * std::log(yarn.factor);
  const double stated = keys.positive("rope.scaling.yarn_attn_factor", usual);
  h.rope.magnitude = (stated >= 1 ? stated : usual) * keys.positive("rope.scaling.attn_factor", 1);
}

void read_rope(Hyperparameters& h, const Gguf& file, const Keys& keys) {
  h.rope = {.size = keys.size("rope.dimension_count", h.head_size), .base = keys.positive("rope.freq_base", 10000)};
  keys.require(h.rope.size % 2 == 0 && h.rope.size <= h.head_size, "rope.dimension_count", "does not fit a head");
  const bool has_factor = file.number(keys.name("rope.scaling.factor")).value_or(1) > 1;
  const std::string_view scaling = file.string(keys.name("rope.scaling.type")).value_or(has_factor ? "linear" : "none");
  if (scaling == "yarn") {
    read_yarn(h, file, keys);
  } else if (scaling != "none") {
    throw support::Error(fmt::format("{} stretches its context with '{}' RoPE scaling, which foretype does not do",
                                     file.path().string(), support::printable(scaling)),
                         "use a file of the model that has YaRN scaling, or none");
  }
}

void read_multipliers(Hyperparameters& h, const Gguf& file, const Keys& keys) {
  // Granite's files use this key as the switch for RoPE itself.
  keys.require(file.integer(keys.name("rope.scaling.finetuned")) != 0, "rope.scaling.finetuned",
               "turns RoPE off, and foretype runs no model without it");
  const double root = std::sqrt(static_cast<double>(h.head_size));
  h.multipliers = {.embedding = static_cast<float>(keys.positive("embedding_scale", 1)),
                   .query = static_cast<float>(keys.positive("attention.scale", 1 / root) * root),
                   .residual = static_cast<float>(keys.positive("residual_scale", 1)),
                   .logits = static_cast<float>(1 / keys.positive("logit_scale"))};
}

void read_delta_net(Hyperparameters& h, const Gguf& file, const Keys& keys) {
  const std::size_t interval = keys.size("full_attention_interval", 4);
  const auto listed = file.integers(keys.name("attention.recurrent_layers"));
  keys.require(!listed || listed->size() >= h.layers(), "attention.recurrent_layers", "lacks some layers");
  for (std::size_t i = 0; i < h.layers(); ++i) h.recurrent[i] = listed ? (*listed)[i] != 0 : (i + 1) % interval != 0;

  h.delta_net = {.key_heads = keys.size("ssm.group_count"),
                 .value_heads = keys.size("ssm.time_step_rank"),
                 .head_size = keys.size("ssm.state_size"),
                 .conv_taps = keys.size("ssm.conv_kernel")};
  keys.require_head_size(h.delta_net.head_size, "ssm.state_size");
  keys.require(h.delta_net.value_heads % h.delta_net.key_heads == 0, "ssm.group_count",
               "does not divide the value heads");
  keys.require(keys.size("ssm.inner_size") == h.delta_net.value_width(), "ssm.inner_size",
               "is not the number of value heads times the state size");
}
}  // namespace

Hyperparameters read_hyperparameters(const Gguf& file) {
  Hyperparameters h{.architecture = find_architecture(file)};
  const Keys keys(file, h.architecture.name);
  h.width = keys.size("embedding_length");
  h.context_tokens = keys.size("context_length", {}, largest_context);
  h.epsilon = static_cast<float>(keys.positive("attention.layer_norm_rms_epsilon"));

  const std::size_t blocks = keys.size("block_count");
  const std::size_t mtp_blocks = keys.size("nextn_predict_layers", 0);
  keys.require(mtp_blocks < blocks, "nextn_predict_layers", "leaves no other layers");
  h.recurrent.resize(blocks - mtp_blocks);

  read_attention(h, keys);
  read_rope(h, file, keys);
  if (h.architecture.multipliers) read_multipliers(h, file, keys);
  if (h.architecture.delta_net) read_delta_net(h, file, keys);
  h.experts = keys.size("expert_count", 0);
  if (h.experts > 0) h.experts_used = keys.size("expert_used_count", {}, static_cast<std::int64_t>(h.experts));
  return h;
}
}  // namespace engine
