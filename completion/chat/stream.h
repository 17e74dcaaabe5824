// Runs one chat job, and hands its text to the waiting thread as it comes.
#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "completion/chat/chat_format.h"
#include "engine/engine.h"
#include "support/error.h"

namespace completion {
struct ChatJob {
  engine::Prompt prompt;
  std::size_t max_tokens = 0;
  bool thinking = false;  // The prompt ends inside a think block.
  engine::Sampling sampling;
  std::vector<engine::TokenId> likely_output;  // As in engine::Job.
};

// Any may be empty. They run on the waiting thread, so they may be slow, and may throw. A piece is the next stretch of
// whole UTF-8 characters, with U+FFFD for each byte that belongs to none.
struct ChatListener {
  std::function<bool(std::string_view piece)> on_text;  // False ends the job, as `Finish::stopped`.
  std::function<void(std::string_view piece)> on_thinking;
  std::function<void(std::size_t warm_tokens, std::size_t prompt_tokens)> on_progress;
};

struct ChatOutput {
  engine::Finish finish = engine::Finish::length;  // Never `failed`. Only `stop_token` means that the text is complete.
  std::string text;                                // The pieces, joined.
  std::string thinking;
  bool still_thinking = false;
  std::vector<engine::TokenId> tokens;  // All that the model wrote, less the stop token.
  engine::Stats stats;
};

struct EngineFailed : support::Error {
  using Error::Error;
};

// Blocks until the job, which gives way to typing, is over. Throws EngineFailed.
[[nodiscard]] ChatOutput stream(engine::Engine& engine, const ChatFormat& format, ChatJob job,
                                const std::stop_token& cancelled, const ChatListener& listener);
}  // namespace completion
