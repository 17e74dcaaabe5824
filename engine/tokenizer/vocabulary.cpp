#include "engine/tokenizer/vocabulary.h"

#include <xxhash.h>

#include "engine/tokenizer/unicode.h"

namespace engine {
namespace {
std::uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
}  // namespace

Vocabulary::Vocabulary(std::span<const std::string_view> spellings, std::span<const std::int64_t> kinds)
    : is_ordinary_(spellings.size()), index_(spellings.size()) {
  starts_.reserve(spellings.size() + 1);
  std::vector<std::pair<std::uint64_t, TokenId>> hashes;
  hashes.reserve(spellings.size());
  for (TokenId token = 0; token < std::ssize(spellings); ++token) {
    const auto kind = static_cast<TokenKind>(kinds[token]);
    if (kind == TokenKind::unused || spellings[token].empty()) {
      unused_.push_back(token);
    } else if (kind == TokenKind::control || kind == TokenKind::user_defined || kind == TokenKind::unknown) {
      text_ += spellings[token];
      special_.push_back(token);
    } else {
      append_spelled_bytes(text_, spellings[token]);
      is_ordinary_[token] = true;
      ordinary_[static_cast<unsigned char>(text_[starts_.back()])].push_back(token);
      hashes.emplace_back(hash_of(std::string_view(text_).substr(starts_.back())), token);
    }
    starts_.push_back(text_.size());
  }

  // A loop of its own, so that the cache misses overlap.
  for (const auto& entry : hashes) {
    index_.add(entry.first, entry.second, [&](TokenId other) { return bytes(other) == bytes(entry.second); });
  }
}

std::optional<TokenId> Vocabulary::find_ordinary(std::string_view wanted) const {
  return index_.find(hash_of(wanted), [&](TokenId token) { return bytes(token) == wanted; });
}
}  // namespace engine
