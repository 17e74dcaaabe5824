#include "completion/prompt/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/chat/chat_format.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "languages/language.h"
#include "support/error.h"

namespace completion {
std::string heading(std::string_view name, std::string_view language) {
  const auto& [line, open, close] = languages::identify(language, name).comments;
  if (!line.empty()) return fmt::format("{} {}\n", line, name);
  if (open.empty()) return fmt::format("# {}\n", name);
  return fmt::format("{} {} {}\n", open, name, close);
}

Format::Format(const engine::Tokenizer& tokenizer, const engine::ModelInfo& model, std::string_view repository_name,
               Order order)
    : tokenizer_(&tokenizer), order_(order) {
  const Family& family = family_of(model, tokenizer);
  const Family::Infill& infill = family.infill;
  const Family::Files& files = family.files;
  if (order != Order::left_to_right && has_infill_markers(model, tokenizer)) {
    markers_ = {*tokenizer.find_special(infill.prefix), *tokenizer.find_special(infill.suffix),
                *tokenizer.find_special(infill.middle), tokenizer.find_special(files.file), infill.suffix_first};
  }
  if (order == Order::chat) {
    open_chat(model);
  } else if (const auto begin = tokenizer.begin_token()) {
    opening_.push_back(*begin);
  }
  if (const auto marker = tokenizer.find_special(files.repository); marker && markers_ && !repository_name.empty()) {
    append(opening_, marked(*marker, fmt::format("{}\n", repository_name)));
  }

  append(stop_tokens_, tokenizer.end_tokens());
  for (const std::string_view marker : {infill.padding, files.repository, files.file, infill.prefix, infill.suffix}) {
    if (const auto token = tokenizer.find_special(marker)) stop_tokens_.push_back(*token);
  }
  for (const engine::TokenId token : tokenizer.special_tokens()) {
    if (std::ranges::find(stop_tokens_, token) == stop_tokens_.end()) banned_tokens_.push_back(token);
  }
}

void Format::open_chat(const engine::ModelInfo& model) {
  if (!is_instruct(model, *tokenizer_)) {
    throw support::Error(fmt::format("completion.order is \"chat\", and {} is no instruct model", model.name),
                         "set completion.order to \"auto\", or choose an instruct model");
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

context_builder::Budget Format::budget(std::size_t tokens) const {
  return {.tokens = tokens,
          .count = [tokenizer = tokenizer_](std::string_view text) { return tokenizer->encode(text).size(); },
          .tokens_per_header = marks_files() ? 3U : 4U};
}

Tokens Format::marked(engine::TokenId marker, std::string_view text) const {
  Tokens tokens{marker};
  append(tokens, tokenizer_->encode(text));
  return tokens;
}

Tokens Format::other_file(std::string_view name, std::string_view text) const {
  if (marks_files()) return marked(*markers_->file, fmt::format("{}\n{}\n", name, text));
  return tokenizer_->encode(fmt::format("{}{}\n", heading(name, ""), text));
}

Infill Format::infill(std::string_view name, std::string_view language, std::string_view prefix,
                      std::string_view suffix) const {
  Infill infill;
  Tokens& before = infill.before_tail;
  const std::string text = (name.empty() || marks_files() ? "" : heading(name, language)).append(prefix);
  if (!name.empty() && marks_files()) before = marked(*markers_->file, fmt::format("{}\n", name));
  if (markers_ && markers_->suffix_first) append(before, marked(markers_->suffix, suffix));
  append(before, markers_ ? marked(markers_->prefix, text) : tokenizer_->encode(text));
  infill.prefix_end = before.size();

  Tokens& rest = order_ == Order::psm ? infill.after_tail : before;
  if (markers_ && !markers_->suffix_first) append(rest, marked(markers_->suffix, suffix));
  if (markers_) rest.push_back(markers_->middle);
  if (!opens_fence()) return infill;
  if (!markers_) append(rest, tokenizer_->encode(std::string(gap_marker).append(suffix)));
  append(rest, turn_change_);
  append(rest, tokenizer_->encode(fmt::format("```{}\n", languages::identify(language, name).name())));
  return infill;
}
}  // namespace completion
