// The fourth layer of the prompt: what has been typed since the anchor, with its last word left open.
#pragma once

#include <string>
#include <string_view>

#include "completion/prompt/format.h"

namespace completion {
struct Tail {
  Tokens tokens;
  // Taken back from the end, for the model to write again as the start of any token that it likes. These are the
  // tokenizer's bytes, which NFC may have made differ from the text's.
  std::string healing;
};

[[nodiscard]] Tail heal(const engine::Tokenizer& tokenizer, std::string_view text);
}  // namespace completion
