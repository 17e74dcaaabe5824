#include "engine/tokenizer/vocabulary.h"

#include <xxhash.h>

#include "engine/tokenizer/unicode.h"

namespace engine {
namespace {
std::uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
}  // namespace

Vocabulary::Vocabulary(std::span<const std::string_view> spellings, std::span<const std::int64_t> kinds)
    : index_(spellings.size()) {
  starts_.reserve(spellings.size() + 1);
  for (TokenId token = 0; token < std::ssize(spellings); ++token) {
    const auto kind = static_cast<TokenKind>(kinds[token]);
    if (kind == TokenKind::unused || spellings[token].empty()) {
      unused_.push_back(token);
    } else if (kind == TokenKind::control || kind == TokenKind::user_defined || kind == TokenKind::unknown) {
      text_ += spellings[token];
      special_.push_back(token);
    } else {
      append_spelled_bytes(text_, spellings[token]);
      const std::string_view added = std::string_view(text_).substr(starts_.back());
      index_.add(hash_of(added), token, [&](TokenId other) { return bytes(other) == added; });
      ordinary_[static_cast<unsigned char>(added.front())].push_back(token);
    }
    starts_.push_back(text_.size());
  }
}

std::optional<TokenId> Vocabulary::find_ordinary(std::string_view wanted) const {
  return index_.find(hash_of(wanted), [&](TokenId token) { return bytes(token) == wanted; });
}
}  // namespace engine
