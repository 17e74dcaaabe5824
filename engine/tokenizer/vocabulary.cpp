#include "engine/tokenizer/vocabulary.h"

#include <xxhash.h>

#include <numeric>

#include "engine/tokenizer/unicode.h"

namespace engine {
namespace {
std::uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

// Numbers the first two bytes in dictionary order: a byte alone comes just before the 256 pairs that it begins.
constexpr std::size_t openings_per_byte = 257;
std::size_t opening_of(std::string_view bytes) {
  const std::size_t second = bytes.size() > 1 ? 1 + static_cast<unsigned char>(bytes[1]) : 0;
  return static_cast<unsigned char>(bytes[0]) * openings_per_byte + second;
}

// Some files give a model's markers the normal kind. No split makes one word of such a spelling, so it cannot be text.
bool is_marker(std::string_view spelling) {
  if (!spelling.starts_with('<') || !spelling.ends_with('>')) return false;
  const bool has_letter = spelling.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos;
  return (has_letter && (spelling.starts_with("<|") || spelling.starts_with("<["))) || spelling.starts_with("<fim_") ||
         spelling == "<filename>" || spelling == "<reponame>";
}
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
    } else if (kind == TokenKind::control || kind == TokenKind::user_defined || kind == TokenKind::unknown ||
               is_marker(spellings[token])) {
      text_ += spellings[token];
      special_.push_back(token);
    } else {
      append_spelled_bytes(text_, spellings[token]);
      is_ordinary_[token] = true;
      hashes.emplace_back(hash_of(std::string_view(text_).substr(starts_.back())), token);
    }
    starts_.push_back(text_.size());
  }

  // A loop of its own, so that the cache misses overlap.
  for (const auto& entry : hashes) {
    index_.add(entry.first, entry.second, [&](TokenId other) { return bytes(other) == bytes(entry.second); });
  }

  opening_starts_.resize(256 * openings_per_byte + 1);
  for (const auto& entry : hashes) ++opening_starts_[opening_of(bytes(entry.second))];
  std::partial_sum(opening_starts_.begin(), opening_starts_.end(), opening_starts_.begin());
  ordinary_.resize(hashes.size());
  for (const auto& entry : hashes) ordinary_[--opening_starts_[opening_of(bytes(entry.second))]] = entry.second;
}

std::span<const TokenId> Vocabulary::ordinary_starting_like(std::string_view text) const {
  if (text.empty()) return ordinary_;
  const std::size_t first = opening_of(text);
  const std::size_t end = first + (text.size() == 1 ? openings_per_byte : 1);
  return {ordinary_.begin() + opening_starts_[first], ordinary_.begin() + opening_starts_[end]};
}

std::optional<TokenId> Vocabulary::find_ordinary(std::string_view wanted) const {
  return index_.find(hash_of(wanted), [&](TokenId token) { return bytes(token) == wanted; });
}
}  // namespace engine
