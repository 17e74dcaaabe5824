// How files and the hole at the cursor are spelled for one model.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "completion/options.h"
#include "completion/prompt/family.h"
#include "completion/prompt/tokens.h"
#include "context_builder/budget.h"

namespace completion {
// Stands for the cursor in a chat prompt, for a model without markers of its own.
inline constexpr const char* gap_marker = "<FILL_HERE>";

// A line of comment that names a file. `language` is the editor's name, and may be empty.
[[nodiscard]] std::string heading(std::string_view name, std::string_view language);

// The current file, as the tokens on either side of the text that is being typed.
struct Infill {
  Tokens before_tail;
  Tokens after_tail;
  std::size_t prefix_end = 0;  // In `before_tail`.

  [[nodiscard]] std::size_t size() const { return before_tail.size() + after_tail.size(); }
};

// The family's fill-in-the-middle format, for editors and HTTP clients alike. A model without its markers never sees
// what comes after the cursor, and one without a marker for files gets a comment that names each.
// In `Order::chat` all of that, with the suffix, is the user's turn, and the assistant's begins with a fence.
// Each segment is tokenized alone, and no text ever gives a control token. The tokenizer must outlive the format.
class Format {
 public:
  // Throws support::Error if the order is `chat` and the model is no instruct model. With an empty name, the prompt
  // names no repository.
  Format(const engine::Tokenizer& tokenizer, const engine::ModelInfo& model, std::string_view repository_name,
         Order order);

  [[nodiscard]] const engine::Tokenizer& tokenizer() const { return *tokenizer_; }
  [[nodiscard]] Order order() const { return order_; }
  [[nodiscard]] bool fills_middle() const { return markers_ || opens_fence(); }
  [[nodiscard]] bool opens_fence() const { return !turn_change_.empty(); }
  // For choosing text that `other_file` spells in at most this many tokens.
  [[nodiscard]] context_builder::Budget budget(std::size_t tokens) const;

  // The segments, in the order of the prompt.
  [[nodiscard]] const Tokens& opening() const { return opening_; }
  [[nodiscard]] Tokens other_file(std::string_view name, std::string_view text) const;
  // With an empty name, the prompt names no file. The suffix counts only if `fills_middle`.
  [[nodiscard]] Infill infill(std::string_view name, std::string_view language, std::string_view prefix,
                              std::string_view suffix) const;

  [[nodiscard]] const Tokens& stop_tokens() const { return stop_tokens_; }
  // Every other special token: `<think>` has no place in code.
  [[nodiscard]] const Tokens& banned_tokens() const { return banned_tokens_; }

 private:
  struct Markers {
    engine::TokenId prefix, suffix, middle;
    std::optional<engine::TokenId> file;
    bool suffix_first;
  };

  [[nodiscard]] bool marks_files() const { return markers_ && markers_->file; }
  void open_chat(const engine::ModelInfo& model);
  [[nodiscard]] Tokens marked(engine::TokenId marker, std::string_view text) const;

  const engine::Tokenizer* tokenizer_;
  Order order_;
  std::optional<Markers> markers_;
  Tokens opening_;
  Tokens turn_change_;  // From the user's turn to the assistant's.
  Tokens stop_tokens_;
  Tokens banned_tokens_;
};
}  // namespace completion
