#include "engine/tokenizer/merges.h"

#include <algorithm>
#include <functional>
#include <string>

#include "engine/tokenizer/unicode.h"

namespace engine {
namespace {
// Fibonacci hashing, with the well-mixed upper half folded into the lower.
std::uint64_t hash_of(TokenId left, TokenId right) {
  const std::uint64_t product = (static_cast<std::uint64_t>(left) << 32 | right) * 0x9E3779B97F4A7C15;
  return product ^ product >> 32;
}
}  // namespace

Merges::Merges(const Vocabulary& vocabulary, std::span<const std::string_view> rules) : ranks_(rules.size()) {
  for (std::size_t byte = 0; byte < byte_tokens_.size(); ++byte) {
    byte_tokens_[byte] = vocabulary.find_ordinary(std::string(1, static_cast<char>(byte)));
  }

  rules_.reserve(rules.size());
  std::string bytes;
  for (const std::string_view rule : rules) {
    const std::size_t space = rule.find(' ');
    if (space == std::string_view::npos) continue;
    bytes.clear();
    append_spelled_bytes(bytes, rule.substr(0, space));
    const std::size_t left_length = bytes.size();
    append_spelled_bytes(bytes, rule.substr(space + 1));
    const auto left = vocabulary.find_ordinary(std::string_view(bytes).substr(0, left_length));
    const auto right = vocabulary.find_ordinary(std::string_view(bytes).substr(left_length));
    // Training numbers tokens in the order of their merges, which spares the slowest of the three look-ups.
    const TokenId next = rules_.empty() ? 0 : rules_.back().merged + 1;
    const bool makes_next = vocabulary.is_ordinary(next) && vocabulary.bytes(next) == bytes;
    const auto merged = makes_next ? next : vocabulary.find_ordinary(bytes);
    if (left && right && merged) rules_.push_back({*left, *right, *merged});
  }

  // A loop of its own, so that the cache misses overlap.
  for (std::uint32_t rank = 0; rank < rules_.size(); ++rank) {
    const Rule& rule = rules_[rank];
    ranks_.add(hash_of(rule.left, rule.right), rank, [&](std::uint32_t other) {
      return rules_[other].left == rule.left && rules_[other].right == rule.right;
    });
  }
}

std::optional<std::uint32_t> Merges::rank_of(TokenId left, TokenId right) const {
  return ranks_.find(hash_of(left, right),
                     [&](std::uint32_t rank) { return rules_[rank].left == left && rules_[rank].right == right; });
}

void Merges::encode(std::vector<TokenId>& tokens, std::string_view word, Scratch& scratch) const {
  auto& parts = scratch.parts_;
  auto& queue = scratch.queue_;
  parts.clear();
  const auto append = [&](std::optional<TokenId> token) {
    const auto at = static_cast<std::uint32_t>(parts.size());
    parts.push_back({token, at - 1, at + 1});
  };
  append(std::nullopt);
  for (const unsigned char byte : word) {
    if (byte_tokens_[byte]) append(byte_tokens_[byte]);
  }
  append(std::nullopt);

  const auto offer_pair_at = [&](std::uint32_t at) {
    const auto left = parts[at].token;
    const auto right = parts[parts[at].next].token;
    if (const auto rank = left && right ? rank_of(*left, *right) : std::nullopt) {
      queue.push_back(std::uint64_t{*rank} << 32 | at);
      std::ranges::push_heap(queue, std::greater{});
    }
  };
  for (std::uint32_t at = 1; at + 2 < parts.size(); ++at) offer_pair_at(at);

  while (!queue.empty()) {
    const Rule& rule = rules_[queue.front() >> 32];
    const auto at = static_cast<std::uint32_t>(queue.front());
    std::ranges::pop_heap(queue, std::greater{});
    queue.pop_back();

    auto& left = parts[at];
    auto& right = parts[left.next];
    if (left.token != rule.left || right.token != rule.right) continue;  // A better merge took one of them.
    left.token = rule.merged;
    right.token.reset();
    left.next = right.next;
    parts[left.next].previous = at;
    offer_pair_at(left.previous);
    offer_pair_at(at);
  }

  for (const auto& part : parts) {
    if (part.token) tokens.push_back(*part.token);
  }
}
}  // namespace engine
