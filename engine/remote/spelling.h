// Tokens for bytes that may begin or end inside a character, which `encode` would cut into single bytes.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "engine/tokenizer/tokenizer.h"
#include "engine/tokenizer/unicode.h"
#include "support/text/utf8.h"

namespace engine::remote {
inline bool is_whole_text(std::string_view bytes) { return support::valid_utf8_length(bytes) == bytes.size(); }

inline std::vector<TokenId> tokens_for(const Tokenizer& tokenizer, std::string_view bytes) {
  if (is_whole_text(bytes)) return tokenizer.encode(bytes);
  const auto size_of = [&](TokenId token) { return tokenizer.bytes(token).size(); };
  std::vector<TokenId> tokens;
  while (!bytes.empty()) {
    std::vector<TokenId> fitting = tokenizer.tokens_agreeing_with(bytes);
    std::erase_if(fitting, [&](TokenId token) { return size_of(token) > bytes.size(); });
    if (fitting.empty()) break;
    tokens.push_back(std::ranges::max(fitting, {}, size_of));
    bytes.remove_prefix(size_of(tokens.back()));
  }
  return tokens;
}
}  // namespace engine::remote
