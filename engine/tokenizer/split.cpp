#include "engine/tokenizer/split.h"

#include <algorithm>
#include <array>

namespace engine {
namespace {
constexpr std::string_view gpt4_pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|)"
                                          R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

// llama.cpp names a split after each model that has it.
constexpr auto qwen2_aliases = std::to_array<std::string_view>({"deepseek-r1-qwen", "f2llmv2", "kormo", "megrez"});
constexpr auto smollm_aliases = std::to_array<std::string_view>(
    {"codeshell", "command-r", "exaone", "mellum2", "minerva-7b", "refact", "starcoder"});
constexpr auto llama_aliases = std::to_array<std::string_view>(
    {"falcon-h1", "falcon3", "jina-v5-nano", "lfm2", "llama-v3", "llama3", "midm-2.0", "pixtral"});
constexpr auto dbrx_aliases = std::to_array<std::string_view>({"chatglm-bpe", "smaug-bpe"});
constexpr auto gpt2_aliases = std::to_array<std::string_view>(
    {"a.x-4.0", "exaone4", "gigachat", "granite-docling", "jais", "mellum", "mpt", "olmo", "phi-2", "trillion"});

constexpr std::array known_splits = {
    Split{.name = "qwen35",
          .pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}|)"
                     R"( ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
          .composes = true},
    Split{.name = "qwen2",
          .aliases = qwen2_aliases,
          .pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
                     R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
          .composes = true},
    // The reference cuts out each digit and then applies GPT-2's pattern, so a digit ends a run of blanks as the end of
    // the text would.
    Split{.name = "smollm",
          .aliases = smollm_aliases,
          .pattern = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+)"},
    Split{.name = "llama-bpe",
          .aliases = llama_aliases,
          .pattern = gpt4_pattern,
          .keeps_known_words = true,
          .begin_token = BeginToken::unless_declined},
    Split{.name = "dbrx", .aliases = dbrx_aliases, .pattern = gpt4_pattern},
    Split{.name = "gpt-2",
          .aliases = gpt2_aliases,
          .pattern = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)"},
    // These models need their begin token, although their files do not ask for it.
    Split{.name = "seed-coder",
          .pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1}|)"
                     R"( ?[^\s\p{L}\p{N}\r\n]+|\s*[\r\n]+|\s+(?!\S)|\s+)",
          .composes = true,
          .begin_token = BeginToken::always},
};
}  // namespace

std::span<const Split> splits() { return known_splits; }

const Split* find_split(std::string_view name) {
  const auto* found = std::ranges::find_if(known_splits, [&](const Split& split) {
    return split.name == name || std::ranges::count(split.aliases, name) > 0;
  });
  return found == known_splits.end() ? nullptr : found;
}

std::string split_names() {
  std::string names;
  for (const Split& split : known_splits) names.append(names.empty() ? "" : ", ").append(split.name);
  return names;
}
}  // namespace engine
