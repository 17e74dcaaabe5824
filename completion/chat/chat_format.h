// How the turns of a conversation are spelled for one model.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "completion/tokens.h"

namespace engine {
class Tokenizer;
struct ModelInfo;
}  // namespace engine

namespace completion {
// Whether the model was tuned to follow instructions, in a format that we know. Base checkpoints ship chat tokens and
// templates too, so this goes by the name, and else by whether the model's own end token is the one that ends a turn.
[[nodiscard]] bool is_instruct(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);

// ChatML (Qwen, SmolLM2) or Llama 3's headers. A prompt is `system`, `user`, `assistant_start`; after the model's own
// tokens it goes on with `assistant_end`, `user`, `assistant_start`. Each part is tokenized alone, and no text ever
// gives a control token. The tokenizer must outlive the format.
class ChatFormat {
 public:
  // Throws support::Error, which offers an instruct model, unless `is_instruct`.
  ChatFormat(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);

  [[nodiscard]] const engine::Tokenizer& tokenizer() const { return *tokenizer_; }

  // Whole turns. `system` opens the prompt.
  [[nodiscard]] Tokens system(std::string_view text) const;
  [[nodiscard]] Tokens user(std::string_view text) const;
  // What the model's answer follows. A model that cannot think ignores `thinking`.
  [[nodiscard]] Tokens assistant_start(bool thinking = false) const;
  [[nodiscard]] Tokens assistant_end() const;

  // `</think>`, for a model that can think.
  [[nodiscard]] std::optional<engine::TokenId> end_of_thinking() const { return end_of_thinking_; }
  // Ends the thinking on the model's behalf.
  [[nodiscard]] Tokens thinking_cut_short() const;

  [[nodiscard]] Tokens stop_tokens() const;
  // Every special token but the stop tokens, and but `end_of_thinking` while thinking.
  [[nodiscard]] Tokens banned_tokens(bool thinking = false) const;

 private:
  [[nodiscard]] Tokens turn_start(std::string_view role, std::string_view text) const;
  [[nodiscard]] Tokens turn(std::string_view role, std::string_view text) const;

  const engine::Tokenizer* tokenizer_;
  bool is_chatml_;
  std::optional<engine::TokenId> start_of_thinking_;
  std::optional<engine::TokenId> end_of_thinking_;
};
}  // namespace completion
