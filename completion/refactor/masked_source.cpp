#include "completion/refactor/masked_source.h"

#include <fmt/core.h>

#include "completion/chat/chat.h"
#include "completion/prompt/masked_spot.h"
#include "context_builder/repository.h"
#include "context_builder/size_limits.h"
#include "support/error.h"

namespace completion {
namespace {
Source admitted(Chat& chat, const Document& document) {
  const std::string name = chat.repository().prompt_path(document.path);
  if (document.text->size() > context_builder::limits::file_bytes)
    throw support::Error(fmt::format("{} is too large to refactor: the limit is 2 MiB", name), "split the file");
  chat.repository().recheck_rules();
  require_included(chat.repository(), document);
  return {typed_path(document), name, document.text};
}

// The offset in `to` of what is the start of a line in `from`, or its end.
std::size_t same_place(const Source& from, const Source& to, std::size_t offset) {
  return offset == from.text->size() ? to.text->size() : to.lines.start_of(from.lines.line_at(offset));
}
}  // namespace

MaskedSource::MaskedSource(Chat& chat, const Document& document)
    : real_(admitted(chat, document)), masked_(with_text(real_, vault_.hide(real_.file, *real_.text))) {}

ByteRange MaskedSource::to_masked(ByteRange whole_lines) const {
  return {same_place(real_, masked_, whole_lines.begin), same_place(real_, masked_, whole_lines.end)};
}

std::vector<Edit> MaskedSource::to_real(std::vector<Edit> edits) const {
  for (Edit& edit : edits)
    edit = {same_place(masked_, real_, edit.begin), same_place(masked_, real_, edit.end), vault_.reveal(edit.text)};
  return edits;
}

Source MaskedSource::revealed(std::string_view masked_text) const {
  if (const std::optional<std::string> unknown = vault_.unknown_placeholder(masked_text)) {
    throw support::Error(
        fmt::format("the model wrote `{}`, which stands for a secret that is not this file's", *unknown),
        "select lines without a secret, and try again");
  }
  return with_text(real_, vault_.reveal(masked_text));
}

std::vector<std::string> MaskedSource::lost_secrets(const Source& after) const {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> sentences;
  for (const std::string_view secret : context_builder::find_secrets(real_.file, *real_.text)) {
    if (sentences.size() == most_named || after.text->find(secret) != std::string::npos) continue;
    sentences.push_back(
        fmt::format("The secret value on line {} is gone.", real_.lines.line_at(offset_in(*real_.text, secret)) + 1));
  }
  return sentences;
}

Source masked_for_reading(Chat& chat, const Document& document) {
  const Source real = admitted(chat, document);
  return with_text(real, context_builder::masked(real.file, *real.text));
}
}  // namespace completion
