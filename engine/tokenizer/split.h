// The rules by which each family of models cuts text into words before merging.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace engine {
struct Split {
  std::string_view name;  // The value of `tokenizer.ggml.pre`.
  // One match is one word, and it matches at every position.
  std::string_view pattern;
  bool composes = false;           // Text is put in NFC first.
  bool keeps_known_words = false;  // A word that is in the vocabulary is one token, whatever the merges say.
  bool adds_begin_token = false;   // Unless the file says otherwise.
};

[[nodiscard]] std::span<const Split> splits();
// Null for a name that we do not know.
[[nodiscard]] const Split* find_split(std::string_view name);
// For messages: "qwen35, qwen2, ...".
[[nodiscard]] std::string split_names();
}  // namespace engine
