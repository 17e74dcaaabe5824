// How files and the hole at the cursor are spelled for one model.
#include "completion/prompt/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/prompt/comments.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
Format::Format(const engine::Tokenizer& tokenizer, std::string_view repository_name)
    : tokenizer_(&tokenizer), markers_(find_markers(tokenizer)) {
  if (const auto begin = tokenizer.begin_token()) opening_.push_back(*begin);
  if (markers_) append(opening_, marked(markers_->repository, fmt::format("{}\n", repository_name)));

  append(stop_tokens_, tokenizer.end_tokens());
  for (const char* name : {"<|fim_pad|>", "<|repo_name|>", "<|file_sep|>", "<|fim_prefix|>", "<|fim_suffix|>"}) {
    if (const auto token = tokenizer.find_special(name)) stop_tokens_.push_back(*token);
  }
  for (const engine::TokenId token : tokenizer.special_tokens()) {
    if (std::ranges::find(stop_tokens_, token) == stop_tokens_.end()) banned_tokens_.push_back(token);
  }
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
  return tokenizer_->encode(fmt::format("{}{}\n", comment_line(name, name, ""), text));
}

Tokens Format::current_file(std::string_view name, std::string_view language, std::string_view prefix) const {
  if (!markers_) return tokenizer_->encode(comment_line(name, name, language).append(prefix));
  Tokens tokens = marked(markers_->file, fmt::format("{}\n", name));
  append(tokens, marked(markers_->prefix, prefix));
  return tokens;
}

Tokens Format::suffix(std::string_view text) const {
  Tokens tokens = marked(markers_->suffix, text);
  tokens.push_back(markers_->middle);
  return tokens;
}
}  // namespace completion
