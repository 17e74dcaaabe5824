#include "completion/chat/chat_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/text.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "models/catalogue.h"
#include "support/error.h"

namespace completion {
namespace {
// The best of the catalogue's instruct models that is quick here, or else the smallest good one.
std::string_view instruct_model_to_offer() {
  const models::Machine machine = models::this_machine();
  for (const std::string_view name : {"qwen3.6-35b-a3b", "qwen3.5-4b"}) {
    const models::CatalogueEntry* entry = models::find_in_catalogue(name);
    if (entry != nullptr && fit(*entry, machine) == models::Fit::quick) return name;
  }
  return "qwen3.5-0.8b";
}
}  // namespace

ChatFormat::ChatFormat(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer)
    : tokenizer_(&tokenizer), family_(&family_of(model, tokenizer)) {
  if (!is_instruct(model, tokenizer)) {
    throw support::Error(
        fmt::format("{} is a base model: it completes code, but cannot refactor or answer questions", model.name),
        fmt::format("get an instruct model with `foretype pull {0}`, and set chat.model to \"{0}\"",
                    instruct_model_to_offer()),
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
