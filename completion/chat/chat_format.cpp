#include "completion/chat/chat_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/text.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "models/chat_model.h"
#include "support/error.h"

namespace completion {
namespace {
// Where none fits beside the model, the smallest good one can take its place.
std::string_view instruct_model_to_offer(const engine::ModelInfo& model) {
  const models::CatalogueEntry* entry = models::chat_model_beside(model.file_bytes, models::this_machine());
  return entry != nullptr ? entry->name : "granite-4.0-350m";
}
}  // namespace

ChatFormat::ChatFormat(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer)
    : tokenizer_(&tokenizer), family_(&family_of(model, tokenizer)) {
  if (!is_instruct(model, tokenizer)) {
    throw support::Error(
        fmt::format("{} is a base model: it completes code, but cannot refactor or answer questions", model.name),
        fmt::format("get an instruct model with `foretype pull {0}`, and set chat.model with `foretype use --chat {0}`",
                    instruct_model_to_offer(model)),
        support::ErrorKind::needs_chat_model);
  }
  if (has_think_block(model, tokenizer)) end_of_thinking_ = tokenizer.find_special(family_->thinking.end);
}

Tokens ChatFormat::opening() const {
  const std::optional<engine::TokenId> begin = tokenizer_->begin_token();
  return begin && begin != tokenizer_->find_special(family_->turns.start) ? Tokens{*begin} : Tokens{};
}

Tokens ChatFormat::turn_start(std::string_view role, std::string_view text) const {
  const Family::Turns& turns = family_->turns;
  // With no marker after it, the role is tokenized together with the text.
  const bool role_is_closed = !turns.after_role.empty();
  Tokens tokens =
      tokenizer_->encode_with_special(fmt::format("{}{}{}", turns.start, role_is_closed ? role : "", turns.after_role));
  append(tokens, tokenizer_->encode(fmt::format("{}{}{}", role_is_closed ? "" : role, turns.before_text, text)));
  return tokens;
}

Tokens ChatFormat::turn(std::string_view role, std::string_view text) const {
  Tokens tokens = turn_start(role, trim(text));
  append(tokens, assistant_end());
  return tokens;
}

Tokens ChatFormat::system(std::string_view text) const {
  Tokens tokens = opening();
  append(tokens, turn("system", text));
  return tokens;
}

Tokens ChatFormat::user(std::string_view text) const { return turn("user", text); }

Tokens ChatFormat::assistant_start(bool thinking) const {
  Tokens tokens = turn_start("assistant", "");
  if (end_of_thinking_) {
    const Family::Thinking& block = family_->thinking;
    append(tokens, tokenizer_->encode_with_special(thinking ? fmt::format("{}\n", block.start)
                                                            : fmt::format("{}\n\n{}\n\n", block.start, block.end)));
  }
  return tokens;
}

Tokens ChatFormat::assistant_end() const {
  return tokenizer_->encode_with_special(fmt::format("{}{}", family_->turns.end, family_->turns.after_end));
}

Tokens ChatFormat::thinking_cut_short() const {
  return tokenizer_->encode_with_special(fmt::format("\n{}\n\n", family_->thinking.end));
}

engine::Sampling ChatFormat::sampling(bool thinking) const {
  return thinking ? family_->thinking.sampling : family_->sampling;
}

Tokens ChatFormat::stop_tokens() const { return {tokenizer_->end_tokens().begin(), tokenizer_->end_tokens().end()}; }

Tokens ChatFormat::banned_tokens(bool thinking) const {
  Tokens banned(tokenizer_->special_tokens().begin(), tokenizer_->special_tokens().end());
  std::erase_if(banned, [&](engine::TokenId token) {
    return std::ranges::count(tokenizer_->end_tokens(), token) > 0 || (thinking && token == end_of_thinking_);
  });
  return banned;
}
}  // namespace completion
