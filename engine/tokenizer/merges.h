// Byte-pair encoding (Sennrich et al. 2016) of one word.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/token.h"
#include "engine/tokenizer/flat_index.h"
#include "engine/tokenizer/vocabulary.h"

namespace engine {
class Merges {
 public:
  // Kept between words, so that a word allocates nothing. One for each thread.
  class Scratch {
    friend class Merges;
    // A node of a linked list. The first and the last node hold no token, and nor does one that was merged away.
    struct Part {
      std::optional<TokenId> token;
      std::uint32_t previous;
      std::uint32_t next;
    };
    std::vector<Part> parts_;
    std::vector<std::uint64_t> queue_;  // A heap of (rank, left part), packed so that the least is merged first.
  };

  // Each rule is "left right", best first. One that names anything but ordinary tokens never applies.
  Merges(const Vocabulary& vocabulary, std::span<const std::string_view> rules);

  // Takes O(n log n). A byte that has no token is dropped, as the reference drops it.
  void encode(std::vector<TokenId>& tokens, std::string_view word, Scratch& scratch) const;

 private:
  struct Rule {
    TokenId left;
    TokenId right;
    TokenId merged;
  };

  [[nodiscard]] std::optional<std::uint32_t> rank_of(TokenId left, TokenId right) const;

  std::array<std::optional<TokenId>, 256> byte_tokens_;
  std::vector<Rule> rules_;  // By rank.
  FlatIndex ranks_;
};
}  // namespace engine
