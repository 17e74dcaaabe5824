// How files and the hole at the cursor are spelled for one model.
#include "completion/prompt/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/chat/chat_format.h"
#include "completion/dialect.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
std::string heading(std::string_view name, std::string_view language) {
  const Dialect& dialect = dialect_of(language, name);
  if (!dialect.line_comment.empty()) return fmt::format("{} {}\n", dialect.line_comment, name);
  if (dialect.comment_open.empty()) return fmt::format("# {}\n", name);
  return fmt::format("{} {} {}\n", dialect.comment_open, name, dialect.comment_close);
}

Format::Format(const engine::Tokenizer& tokenizer, const engine::ModelInfo& model, std::string_view repository_name,
               Order order)
    : tokenizer_(&tokenizer), markers_(find_markers(tokenizer)) {
  if (order == Order::chat) {
    open_chat(model);
  } else if (const auto begin = tokenizer.begin_token()) {
    opening_.push_back(*begin);
  }
  if (markers_) append(opening_, marked(markers_->repository, fmt::format("{}\n", repository_name)));

  append(stop_tokens_, tokenizer.end_tokens());
  for (const char* name : {"<|fim_pad|>", "<|repo_name|>", "<|file_sep|>", "<|fim_prefix|>", "<|fim_suffix|>"}) {
    if (const auto token = tokenizer.find_special(name)) stop_tokens_.push_back(*token);
  }
  for (const engine::TokenId token : tokenizer.special_tokens()) {
    if (std::ranges::find(stop_tokens_, token) == stop_tokens_.end()) banned_tokens_.push_back(token);
  }
}

void Format::open_chat(const engine::ModelInfo& model) {
  if (!is_instruct(model, *tokenizer_)) {
    throw support::Error(fmt::format("completion.order is \"chat\", and {} is no instruct model", model.name),
                         "set completion.order to \"tail\", or choose an instruct model");
  }
  const ChatFormat chat(model, *tokenizer_);
  turn_change_ = chat.assistant_end();
  opening_ = chat.system(fmt::format("You complete code. Reply with only the code that belongs in the gap{}.",
                                     markers_ ? "" : fmt::format(" marked {}", gap_marker)));
  // The user's turn stays open, since its parts change at different times.
  append(opening_, chat.user(""));
  opening_.resize(opening_.size() - turn_change_.size());
  append(turn_change_, chat.assistant_start());
}

std::optional<Format::Markers> Format::find_markers(const engine::Tokenizer& tokenizer) {
  const auto repository = tokenizer.find_special("<|repo_name|>");
  const auto file = tokenizer.find_special("<|file_sep|>");
  const auto prefix = tokenizer.find_special("<|fim_prefix|>");
  const auto suffix = tokenizer.find_special("<|fim_suffix|>");
  const auto middle = tokenizer.find_special("<|fim_middle|>");
  if (!repository || !file || !prefix || !suffix || !middle) return std::nullopt;
  return Markers{*repository, *file, *prefix, *suffix, *middle};
}

context_builder::Budget Format::budget(std::size_t tokens) const {
  return {.tokens = tokens,
          .count = [tokenizer = tokenizer_](std::string_view text) { return tokenizer->encode(text).size(); },
          .tokens_per_header = markers_ ? 3U : 4U};
}

Tokens Format::marked(engine::TokenId marker, std::string_view text) const {
  Tokens tokens{marker};
  append(tokens, tokenizer_->encode(text));
  return tokens;
}

Tokens Format::other_file(std::string_view name, std::string_view text) const {
  if (markers_) return marked(markers_->file, fmt::format("{}\n{}\n", name, text));
  return tokenizer_->encode(fmt::format("{}{}\n", heading(name, ""), text));
}

Tokens Format::current_file(std::string_view name, std::string_view language, std::string_view prefix) const {
  if (!markers_) return tokenizer_->encode(heading(name, language).append(prefix));
  Tokens tokens = marked(markers_->file, fmt::format("{}\n", name));
  append(tokens, marked(markers_->prefix, prefix));
  return tokens;
}

Tokens Format::suffix(std::string_view name, std::string_view language, std::string_view text) const {
  Tokens tokens = markers_ ? marked(markers_->suffix, text) : tokenizer_->encode(std::string(gap_marker).append(text));
  if (markers_) tokens.push_back(markers_->middle);
  if (!opens_fence()) return tokens;
  append(tokens, turn_change_);
  append(tokens, tokenizer_->encode(fmt::format("```{}\n", dialect_of(language, name).name())));
  return tokens;
}
}  // namespace completion
