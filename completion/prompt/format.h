// How files and the hole at the cursor are spelled for one model.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/budget.h"
#include "engine/token.h"

namespace engine {
class Tokenizer;
}

namespace completion {
using Tokens = std::vector<engine::TokenId>;

inline void append(Tokens& tokens, std::span<const engine::TokenId> more) {
  tokens.insert(tokens.end(), more.begin(), more.end());
}

// Qwen's repository-level fill-in-the-middle format where the vocabulary has its markers. Otherwise the files follow
// one another under a comment that names them, and the model never sees what comes after the cursor.
// Each segment is tokenized alone, and no text ever gives a control token. The tokenizer must outlive the format.
class Format {
 public:
  Format(const engine::Tokenizer& tokenizer, std::string_view repository_name);

  [[nodiscard]] const engine::Tokenizer& tokenizer() const { return *tokenizer_; }
  [[nodiscard]] bool fills_middle() const { return markers_.has_value(); }
  // For choosing text that `other_file` spells in at most this many tokens.
  [[nodiscard]] context_builder::Budget budget(std::size_t tokens) const;

  // The segments, in the order of the prompt.
  [[nodiscard]] const Tokens& opening() const { return opening_; }
  [[nodiscard]] Tokens other_file(std::string_view name, std::string_view text) const;
  [[nodiscard]] Tokens current_file(std::string_view name, std::string_view language, std::string_view prefix) const;
  // From the suffix marker through the middle marker. Only if `fills_middle`.
  [[nodiscard]] Tokens suffix(std::string_view text) const;

  [[nodiscard]] const Tokens& stop_tokens() const { return stop_tokens_; }
  // Every other special token: `<think>` has no place in code.
  [[nodiscard]] const Tokens& banned_tokens() const { return banned_tokens_; }

 private:
  struct Markers {
    engine::TokenId repository, file, prefix, suffix, middle;
  };

  [[nodiscard]] static std::optional<Markers> find_markers(const engine::Tokenizer& tokenizer);
  [[nodiscard]] Tokens marked(engine::TokenId marker, std::string_view text) const;

  const engine::Tokenizer* tokenizer_;
  std::optional<Markers> markers_;
  Tokens opening_;
  Tokens stop_tokens_;
  Tokens banned_tokens_;
};
}  // namespace completion
