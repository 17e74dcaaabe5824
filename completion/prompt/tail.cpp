#include "completion/prompt/tail.h"

#include <algorithm>
#include <span>

#include "engine/tokenizer/tokenizer.h"
#include "support/text/ascii.h"

namespace completion {
namespace {
constexpr std::size_t max_taken_back = 3;

bool is_letter(char byte) { return !support::is_ascii(byte) || support::is_small_letter(support::lower_case(byte)); }

// No token reaches back past the end or the start of a word's letters.
std::size_t tokens_in_last_run(const engine::Tokenizer& tokenizer, std::span<const engine::TokenId> tokens) {
  std::size_t count = std::min<std::size_t>(tokens.size(), 1);
  for (; count < std::min(tokens.size(), max_taken_back); ++count) {
    const auto pair = tokens.last(count + 1);
    const std::string_view left = tokenizer.bytes(pair[0]);
    const std::string_view right = tokenizer.bytes(pair[1]);
    const bool leads_word = left.size() == 1 && is_letter(right.front());
    if (!leads_word && is_letter(left.back()) != is_letter(right.front())) break;
  }
  return count;
}

bool begins_a_longer_token(const engine::Tokenizer& tokenizer, std::string_view bytes) {
  return std::ranges::any_of(tokenizer.tokens_agreeing_with(bytes),
                             [&](engine::TokenId token) { return tokenizer.bytes(token).size() > bytes.size(); });
}
}  // namespace

Tail heal(const engine::Tokenizer& tokenizer, std::string_view text) {
  Tail tail{.tokens = tokenizer.encode(text)};
  const auto last = [&](std::size_t count) { return tokenizer.decode(std::span(tail.tokens).last(count)); };
  // Half a word is often several tokens (" ret" "ur") where the whole is one (" return").
  std::size_t taken = tokens_in_last_run(tokenizer, tail.tokens);
  while (taken > 1 && !begins_a_longer_token(tokenizer, last(taken))) --taken;
  tail.healing = last(taken);
  tail.tokens.resize(tail.tokens.size() - taken);
  return tail;
}
}  // namespace completion
