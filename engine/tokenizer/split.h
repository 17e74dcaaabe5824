// The rules by which each family of models cuts text into words before merging.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace engine {
// Whether prompts open with the begin token, given what `tokenizer.ggml.add_bos_token` asks for.
enum class BeginToken { if_asked, unless_declined, always };

struct Split {
  std::string_view name;                      // The value of `tokenizer.ggml.pre`.
  std::span<const std::string_view> aliases;  // Other values of that key for the same rules.
  // One match is one word, and it matches at every position.
  std::string_view pattern;
  bool composes = false;           // Text is put in NFC first.
  bool keeps_known_words = false;  // A word that is in the vocabulary is one token, whatever the merges say.
  BeginToken begin_token = BeginToken::if_asked;
};

[[nodiscard]] std::span<const Split> splits();
// By its name or an alias. Null for a name that we do not know.
[[nodiscard]] const Split* find_split(std::string_view name);
// For messages: "qwen35, qwen2, ...".
[[nodiscard]] std::string split_names();
}  // namespace engine
