#include "engine/remote/prompt_text.h"

#include <algorithm>

#include "support/text/ascii.h"
#include "support/text/utf8.h"

namespace engine::remote {
namespace {
constexpr std::string_view joiner = "\u2060";
constexpr std::string_view image_mark = "[img-";  // Ollama looks for an image where a vision model's prompt has this.
}  // namespace

PromptText::PromptText(const Tokenizer& tokenizer, bool server_adds_begin_token)
    : tokenizer_(tokenizer), server_adds_begin_token_(server_adds_begin_token), is_special_(tokenizer.size()) {
  const auto add = [&](std::string_view spelling) {
    const auto first = support::decode_first(spelling);
    // Some vocabularies have runs of spaces among their special tokens, which control nothing.
    if (!first || first->length == spelling.size() || support::is_blank(spelling)) return;
    spellings_.push_back(spelling);
    const std::string_view opener = spelling.substr(0, first->length);
    if (std::ranges::count(openers_, opener) == 0) openers_.push_back(opener);
    first_bytes_.set(spelling.front() & 0xFF);
  };
  add(image_mark);
  for (const TokenId token : tokenizer.special_tokens()) {
    is_special_[token] = true;
    add(tokenizer.bytes(token));
  }
}

std::size_t PromptText::joiner_place(std::string_view text) const {
  if (!first_bytes_[text.front() & 0xFF]) return 0;
  const auto opens = [&](std::string_view start) { return text.starts_with(start); };
  const auto opener = std::ranges::find_if(openers_, opens);
  if (opener == openers_.end()) return 0;
  return text.substr(opener->size()).starts_with(joiner) || std::ranges::any_of(spellings_, opens) ? opener->size() : 0;
}

std::string PromptText::spell(std::span<const TokenId> prompt) const {
  if (server_adds_begin_token_ && prompt.size() > 1 && prompt.front() == tokenizer_.begin_token())
    prompt = prompt.subspan(1);
  const std::string plain = tokenizer_.decode(prompt);
  std::string text;
  std::size_t copied = 0;
  std::size_t start = 0;
  for (const TokenId token : prompt) {
    const std::size_t end = start + tokenizer_.bytes(token).size();
    for (std::size_t at = start; at < end && !is_special_[token]; ++at) {
      if (const std::size_t place = joiner_place(std::string_view(plain).substr(at)); place > 0) {
        text.append(plain, copied, at + place - copied).append(joiner);
        copied = at + place;
      }
    }
    start = end;
  }
  return text.append(plain, copied);
}

bool PromptText::ends_in_opener(std::string_view text) const {
  return std::ranges::any_of(openers_, [&](std::string_view opener) { return text.ends_with(opener); });
}

// False if it has none.
bool PromptText::has_only_our_joiners(std::string_view text) const {
  std::size_t at = text.find(joiner);
  if (at == std::string_view::npos) return false;
  while (at != std::string_view::npos && ends_in_opener(text.substr(0, at))) at = text.find(joiner, at + 1);
  return at == std::string_view::npos;
}

std::string PromptText::unescape(std::string_view piece, std::string& before) const {
  std::string text;
  while (!piece.empty()) {
    const std::string_view next = piece.substr(0, piece.starts_with(joiner) ? joiner.size() : 1);
    piece.remove_prefix(next.size());
    const bool is_ours = next == joiner && ends_in_opener(before);
    // One that the model has put in the wrong place would lie unseen in the user's code.
    if (next == joiner && !is_ours && has_only_our_joiners(before)) continue;
    if (!is_ours) text += next;
    before += next;
  }
  return text;
}
}  // namespace engine::remote
