// Prompts as text, for the servers that take no token ids.
#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tokenizer/tokenizer.h"

namespace engine::remote {
// Such a server reads every spelling of a control token as that token. So where the user's text has one, a word joiner
// (U+2060) follows its first character. Models copy that character, and it is taken out of what they write. A joiner
// that the user put in such a place is doubled, so that it comes back too.
class PromptText {
 public:
  PromptText(const Tokenizer& tokenizer, bool server_adds_begin_token);

  [[nodiscard]] std::string spell(std::span<const TokenId> prompt) const;
  // The next piece of a reply, less those joiners. `before` is the spelled prompt and the reply so far, which this
  // extends.
  [[nodiscard]] std::string unescape(std::string_view piece, std::string& before) const;

 private:
  // The size of the first character, if a joiner must follow that. Otherwise 0.
  [[nodiscard]] std::size_t joiner_place(std::string_view text) const;
  [[nodiscard]] bool ends_in_opener(std::string_view text) const;
  [[nodiscard]] bool has_only_our_joiners(std::string_view text) const;

  const Tokenizer& tokenizer_;
  bool server_adds_begin_token_;
  std::vector<bool> is_special_;
  std::vector<std::string_view> spellings_;
  std::vector<std::string_view> openers_;  // Their first characters,
  std::bitset<256> first_bytes_;           // and their first bytes.
};
}  // namespace engine::remote
