// Has the model think, if it is to, and write its answer.
#pragma once

#include <cstddef>
#include <stop_token>
#include <string>

#include "completion/ask/ask.h"
#include "completion/chat/chat.h"

namespace completion {
struct Written {
  engine::Finish finish = engine::Finish::length;
  std::string text;
  engine::Stats stats;
};

inline constexpr std::size_t default_answer_tokens = 2048;

// `prompt` ends after the user's turn, and is extended by the model's. Thinking that does not end within its limit is
// ended for the model, so that there is always an answer.
[[nodiscard]] Written write_answer(const Chat& chat, const ChatOptions& options, engine::Prompt& prompt,
                                   std::size_t context_tokens, const std::stop_token& cancelled,
                                   const AskListener& listener);
}  // namespace completion
