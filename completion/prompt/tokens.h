// A run of tokens, as prompts are put together from them.
#pragma once

#include <span>
#include <vector>

#include "engine/token.h"

namespace completion {
using Tokens = std::vector<engine::TokenId>;

inline void append(Tokens& tokens, std::span<const engine::TokenId> more) {
  tokens.insert(tokens.end(), more.begin(), more.end());
}
}  // namespace completion
