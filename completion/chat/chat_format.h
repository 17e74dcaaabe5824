// How the turns of a conversation are spelled for one model.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "completion/prompt/family.h"
#include "completion/prompt/tokens.h"

namespace completion {
// A prompt is `system`, `user`, `assistant_start`; after the model's own tokens it goes on with `assistant_end`,
// `user`, `assistant_start`. Each part is tokenized alone, and no text ever gives a control token. The tokenizer must
// outlive the format.
class ChatFormat {
 public:
  // Throws support::Error, which offers an instruct model, unless `is_instruct`.
  ChatFormat(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);

  [[nodiscard]] const engine::Tokenizer& tokenizer() const { return *tokenizer_; }

  // What comes before the first turn.
  [[nodiscard]] Tokens opening() const;
  // Whole turns. `system` begins with the opening.
  [[nodiscard]] Tokens system(std::string_view text) const;
  [[nodiscard]] Tokens user(std::string_view text) const;
  // What the model's answer follows. A model that cannot think ignores `thinking`.
  [[nodiscard]] Tokens assistant_start(bool thinking = false) const;
  [[nodiscard]] Tokens assistant_end() const;

  // `</think>`, for a model that can think.
  [[nodiscard]] std::optional<engine::TokenId> end_of_thinking() const { return end_of_thinking_; }
  // Ends the thinking on the model's behalf.
  [[nodiscard]] Tokens thinking_cut_short() const;

  // For answers. Code is written greedily.
  [[nodiscard]] engine::Sampling sampling(bool thinking) const;
  [[nodiscard]] Tokens stop_tokens() const;
  // Every special token but the stop tokens, and but `end_of_thinking` while thinking.
  [[nodiscard]] Tokens banned_tokens(bool thinking = false) const;

 private:
  [[nodiscard]] Tokens turn_start(std::string_view role, std::string_view text) const;
  [[nodiscard]] Tokens turn(std::string_view role, std::string_view text) const;

  const engine::Tokenizer* tokenizer_;
  const Family* family_;
  std::optional<engine::TokenId> end_of_thinking_;
};
}  // namespace completion
