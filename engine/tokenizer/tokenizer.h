// Byte-level BPE: text to tokens and back.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/token.h"

namespace engine {
class Gguf;

// Owns its data, and may be used from several threads at once.
class Tokenizer {
 public:
  // Throws support::Error for a vocabulary or a split that we do not support.
  explicit Tokenizer(const Gguf& file);
  Tokenizer(Tokenizer&&) noexcept;
  ~Tokenizer();

  // Text stays text: it never gives a control or user-defined token, whatever it spells. Any bytes are accepted.
  // Decoding gives the text back, except that some tokenizers put it in NFC and some lack a few control bytes.
  [[nodiscard]] std::vector<TokenId> encode(std::string_view text) const;
  // For text that its author means as a raw prompt: the spelling of a special token gives that token.
  [[nodiscard]] std::vector<TokenId> encode_with_special(std::string_view text) const;

  // The bytes that a token stands for; a special token gives its spelling, and an unused one nothing.
  [[nodiscard]] std::string_view bytes(TokenId token) const;
  [[nodiscard]] std::string decode(std::span<const TokenId> tokens) const;

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::optional<TokenId> find_special(std::string_view spelling) const;
  // Control and user-defined tokens.
  [[nodiscard]] std::span<const TokenId> special_tokens() const;
  // Padding rows of the vocabulary, which must never be sampled.
  [[nodiscard]] std::span<const TokenId> unused_tokens() const;
  // The file's end-of-sequence token, and `<|endoftext|>`, `<|im_end|>` and other families' like of them, if present.
  [[nodiscard]] std::span<const TokenId> end_tokens() const;
  // The token that must open every prompt, for models that ask for one.
  [[nodiscard]] std::optional<TokenId> begin_token() const;

  // For healing: the ordinary tokens that begin with `text`, or with which `text` begins.
  [[nodiscard]] std::vector<TokenId> tokens_agreeing_with(std::string_view text) const;

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};
}  // namespace engine
