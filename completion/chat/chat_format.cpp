// How the turns of a conversation are spelled for one model.
#include "completion/chat/chat_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/text.h"
#include "context_builder/text/words.h"
#include "engine/engine.h"
#include "engine/hub/catalogue.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
namespace {
bool is_named(const engine::ModelInfo& model, std::string_view lower_case_word) {
  std::vector<context_builder::Word> parts;
  context_builder::for_each_word(model.name,
                                 [&](std::string_view word) { context_builder::append_parts(word, parts); });
  return std::ranges::count(parts, context_builder::word_of(lower_case_word)) > 0;
}

bool has_chatml(const engine::Tokenizer& tokenizer) {
  return tokenizer.find_special("<|im_start|>") && tokenizer.find_special("<|im_end|>");
}

std::optional<engine::TokenId> end_of_turn(const engine::Tokenizer& tokenizer) {
  if (has_chatml(tokenizer)) return tokenizer.find_special("<|im_end|>");
  const bool has_headers = tokenizer.find_special("<|start_header_id|>") && tokenizer.find_special("<|end_header_id|>");
  return has_headers ? tokenizer.find_special("<|eot_id|>") : std::nullopt;
}

// Qwen3-Coder and Qwen3's later instruct models have the tokens, but were never shown a think block.
bool has_think_block(const engine::ModelInfo& model) {
  if (model.architecture.starts_with("qwen35")) return true;
  return model.architecture.starts_with("qwen3") && !is_named(model, "coder") && !is_named(model, "instruct");
}

// The best of the catalogue's instruct models that is quick here, or else the smallest good one.
std::string_view instruct_model_to_offer() {
  const engine::hub::Machine machine = engine::hub::this_machine();
  for (const std::string_view name : {"qwen3.6-35b-a3b", "qwen3.5-4b"}) {
    const engine::hub::CatalogueEntry* entry = engine::hub::find_in_catalogue(name);
    if (entry != nullptr && fit(*entry, machine) == engine::hub::Fit::quick) return name;
  }
  return "qwen3.5-0.8b";
}
}  // namespace

bool is_instruct(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer) {
  const std::optional<engine::TokenId> end = end_of_turn(tokenizer);
  if (!end) return false;
  if (is_named(model, "instruct") || is_named(model, "chat")) return true;
  // A server's tokenizer may be borrowed from a base model. Since Qwen3, those all say so in their names.
  const bool name_tells = model.remote && model.architecture.starts_with("qwen3");
  return !is_named(model, "base") && (name_tells || tokenizer.end_tokens().front() == *end);
}

ChatFormat::ChatFormat(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer)
    : tokenizer_(&tokenizer), is_chatml_(has_chatml(tokenizer)) {
  if (!is_instruct(model, tokenizer)) {
    throw support::Error(
        fmt::format("{} is a base model: it completes code, but cannot refactor or answer questions", model.name),
        fmt::format("get an instruct model with `foretype pull {0}`, and set chat.model to \"{0}\"",
                    instruct_model_to_offer()));
  }
  if (has_think_block(model) && tokenizer.find_special("<think>") && tokenizer.find_special("</think>")) {
    start_of_thinking_ = tokenizer.find_special("<think>");
    end_of_thinking_ = tokenizer.find_special("</think>");
  }
}

Tokens ChatFormat::turn_start(std::string_view role, std::string_view text) const {
  Tokens tokens = tokenizer_->encode_with_special(
      is_chatml_ ? "<|im_start|>" : fmt::format("<|start_header_id|>{}<|end_header_id|>", role));
  append(tokens, tokenizer_->encode(is_chatml_ ? fmt::format("{}\n{}", role, text) : fmt::format("\n\n{}", text)));
  return tokens;
}

Tokens ChatFormat::turn(std::string_view role, std::string_view text) const {
  Tokens tokens = turn_start(role, trim(text));
  append(tokens, assistant_end());
  return tokens;
}

Tokens ChatFormat::system(std::string_view text) const {
  Tokens tokens;
  if (const auto begin = tokenizer_->begin_token()) tokens.push_back(*begin);
  append(tokens, turn("system", text));
  return tokens;
}

Tokens ChatFormat::user(std::string_view text) const { return turn("user", text); }

Tokens ChatFormat::assistant_start(bool thinking) const {
  Tokens tokens = turn_start("assistant", "");
  if (start_of_thinking_) {
    append(tokens, tokenizer_->encode_with_special(thinking ? "<think>\n" : "<think>\n\n</think>\n\n"));
  }
  return tokens;
}

Tokens ChatFormat::assistant_end() const {
  return tokenizer_->encode_with_special(is_chatml_ ? "<|im_end|>\n" : "<|eot_id|>");
}

Tokens ChatFormat::thinking_cut_short() const { return tokenizer_->encode_with_special("\n</think>\n\n"); }

Tokens ChatFormat::stop_tokens() const { return {tokenizer_->end_tokens().begin(), tokenizer_->end_tokens().end()}; }

Tokens ChatFormat::banned_tokens(bool thinking) const {
  Tokens banned(tokenizer_->special_tokens().begin(), tokenizer_->special_tokens().end());
  std::erase_if(banned, [&](engine::TokenId token) {
    return std::ranges::count(tokenizer_->end_tokens(), token) > 0 || (thinking && token == end_of_thinking_);
  });
  return banned;
}
}  // namespace completion
