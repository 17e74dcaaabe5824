// One job, or two if the thinking has to be cut short.
#include "completion/ask/answer.h"

#include <algorithm>

#include "completion/prompt/tokens.h"

namespace completion {
namespace {
constexpr std::size_t default_thinking_tokens = 8192;
}  // namespace

Written write_answer(const Chat& chat, const ChatOptions& options, engine::Prompt& prompt, std::size_t context_tokens,
                     const std::stop_token& cancelled, const AskListener& listener) {
  const ChatFormat& format = chat.format();
  const bool thinking = options.thinking && format.end_of_thinking();
  Written written;
  const auto on_text = [&](std::string_view piece) {
    if (written.text.empty()) piece.remove_prefix(std::min(piece.find_first_not_of('\n'), piece.size()));
    written.text += piece;
    if (listener.on_text && !piece.empty()) listener.on_text(piece);
    return true;
  };
  const auto room = [&] { return context_tokens - std::min(context_tokens - 1, prompt.tokens.size()); };
  const auto run = [&](std::size_t max_tokens, bool thinks) {
    ChatOutput output = chat.run(
        {.prompt = prompt, .max_tokens = max_tokens, .thinking = thinks, .sampling = format.sampling(thinking)},
        cancelled, {on_text, listener.on_thinking, listener.on_progress});
    append(prompt.tokens, output.tokens);
    written.finish = output.finish;
    return output;
  };
  const auto answer_limit = [&] { return std::min(options.max_tokens.value_or(default_answer_tokens), room()); };

  append(prompt.tokens, format.assistant_start(thinking));
  const std::size_t limit =
      thinking ? std::min(options.max_tokens.value_or(default_thinking_tokens), room() - room() / 3) : answer_limit();
  const ChatOutput first = run(limit, thinking);
  written.stats = first.stats;
  if (first.still_thinking && first.finish != engine::Finish::cancelled) {
    append(prompt.tokens, format.thinking_cut_short());
    written.stats.add_continuation(run(answer_limit(), false).stats);
  }
  append(prompt.tokens, format.assistant_end());
  return written;
}
}  // namespace completion
