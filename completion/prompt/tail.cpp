// The fourth layer of the prompt: what has been typed since the anchor, with its last word left open.
#include "completion/prompt/tail.h"

#include <algorithm>
#include <span>

#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
bool begins_a_longer_token(const engine::Tokenizer& tokenizer, std::string_view bytes) {
  return std::ranges::any_of(tokenizer.tokens_agreeing_with(bytes),
                             [&](engine::TokenId token) { return tokenizer.bytes(token).size() > bytes.size(); });
}
}  // namespace

Tail heal(const engine::Tokenizer& tokenizer, std::string_view text) {
  Tail tail{.tokens = tokenizer.encode(text)};
  const auto last = [&](std::size_t count) { return tokenizer.decode(std::span(tail.tokens).last(count)); };
  // Half a word is often several tokens (" ret" "ur") where the whole is one (" return").
  std::size_t taken = std::min<std::size_t>(tail.tokens.size(), 3);
  while (taken > 1 && !begins_a_longer_token(tokenizer, last(taken))) --taken;
  tail.healing = last(taken);
  tail.tokens.resize(tail.tokens.size() - taken);
  return tail;
}
}  // namespace completion
