// The tokens of a model: the bytes and the kind of each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/token.h"
#include "engine/tokenizer/flat_index.h"

namespace engine {
// The values of `tokenizer.ggml.token_type`.
enum class TokenKind : std::int32_t { normal = 1, unknown = 2, control = 3, user_defined = 4, unused = 5 };

class Vocabulary {
 public:
  // One kind for each spelling.
  Vocabulary(std::span<const std::string_view> spellings, std::span<const std::int64_t> kinds);

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  // Empty for an unused token.
  [[nodiscard]] std::string_view bytes(TokenId token) const {
    return std::string_view(text_).substr(starts_[token], starts_[token + 1] - starts_[token]);
  }
  [[nodiscard]] bool is_ordinary(TokenId token) const {
    return token < std::ssize(is_ordinary_) && is_ordinary_[token];
  }
  [[nodiscard]] std::optional<TokenId> find_ordinary(std::string_view wanted) const;

  // The ordinary tokens that begin with the first two bytes of `text`, or with all of a shorter one.
  [[nodiscard]] std::span<const TokenId> ordinary_starting_like(std::string_view text) const;
  [[nodiscard]] std::span<const TokenId> special() const { return special_; }
  [[nodiscard]] std::span<const TokenId> unused() const { return unused_; }

 private:
  std::string text_;  // Every token's bytes, end to end.
  std::vector<std::size_t> starts_ = {0};
  std::vector<bool> is_ordinary_;
  FlatIndex index_;
  std::vector<TokenId> ordinary_;              // By their first two bytes,
  std::vector<std::uint32_t> opening_starts_;  // and where each such opening starts there.
  std::vector<TokenId> special_;
  std::vector<TokenId> unused_;
};
}  // namespace engine
