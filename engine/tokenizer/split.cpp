#include "engine/tokenizer/split.h"

#include <algorithm>
#include <array>

namespace engine {
namespace {
constexpr std::string_view gpt4_pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|)"
                                          R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr std::array known_splits = {
    Split{.name = "qwen35",
          .pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}|)"
                     R"( ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
          .composes = true},
    Split{.name = "qwen2",
          .pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
                     R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
          .composes = true},
    // The reference cuts out each digit and then applies GPT-2's pattern, so a digit ends a run of blanks as the end of
    // the text would.
    Split{.name = "smollm",
          .pattern = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+)"},
    Split{.name = "llama-bpe", .pattern = gpt4_pattern, .keeps_known_words = true, .adds_begin_token = true},
    Split{.name = "dbrx", .pattern = gpt4_pattern},
};
}  // namespace

std::span<const Split> splits() { return known_splits; }

const Split* find_split(std::string_view name) {
  const auto* found = std::ranges::find(known_splits, name, &Split::name);
  return found == known_splits.end() ? nullptr : found;
}

std::string split_names() {
  std::string names;
  for (const Split& split : known_splits) names.append(names.empty() ? "" : ", ").append(split.name);
  return names;
}
}  // namespace engine
