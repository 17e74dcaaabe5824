#include "completion/suggest/trimming/remainder.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "completion/text.h"

namespace completion::trimming {
namespace {
// Edits further off that move nothing do not matter.
constexpr std::size_t compared_bytes = 8192;

// What stands between the cursor `now` and the text that began at `kept_from` then.
std::optional<std::string_view> text_before(std::size_t kept_from, const Spot& then, const Spot& now) {
  const std::string_view kept = std::string_view(*then.document.text).substr(kept_from);
  const std::string_view after = std::string_view(*now.document.text).substr(now.offset);
  if (after.size() < kept.size()) return std::nullopt;
  const std::size_t size = after.size() - kept.size();
  if (!after.substr(size).starts_with(kept.substr(0, compared_bytes))) return std::nullopt;
  return after.substr(0, size);
}

// Whether `text` holds all that is not blank in `closers`, in their order.
bool holds_in_order(std::string_view text, std::string_view closers) {
  for (const char closer : closers) {
    if (closer == ' ' || closer == '\t') continue;
    const std::size_t found = text.find(closer);
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + 1);
  }
  return true;
}
}  // namespace

std::optional<std::string_view> typed_between(const Spot& then, const Spot& now) {
  if (then.document.path != now.document.path || now.offset < then.offset) return std::nullopt;
  const std::string_view old_text = *then.document.text;
  const std::string_view new_text = *now.document.text;
  const std::size_t size = std::min(then.offset, compared_bytes);
  if (old_text.substr(then.offset - size, size) != new_text.substr(then.offset - size, size)) return std::nullopt;

  const std::string_view near = old_text.substr(then.offset, compared_bytes);
  const std::size_t closers = std::min(near.find_first_not_of(closers_and_blanks), line_end(near, 0));
  const std::optional<std::string_view> paired = text_before(then.offset + closers, then, now);
  if (!paired || paired->find_first_not_of(closers_and_blanks) != std::string_view::npos) return std::nullopt;
  return new_text.substr(then.offset, now.offset - then.offset);
}

std::optional<Suggestion> remainder_of(const Suggestion& suggestion, const Spot& then, const Spot& now) {
  const std::optional<std::string_view> typed = typed_between(then, now);
  if (!typed || !suggestion.text.starts_with(*typed)) return std::nullopt;
  // The closers that the suggestion replaces, and those that the editor has paired since.
  std::optional<std::string_view> paired = text_before(suggestion.end, then, now);
  if (!paired) return std::nullopt;
  std::string_view text = std::string_view(suggestion.text).substr(typed->size());
  if (paired->find('\n') != std::string_view::npos) {
    // Enter between two brackets has moved the closer to a line of its own, where no range reaches.
    if (!text.ends_with(*paired)) return std::nullopt;
    text.remove_suffix(std::exchange(*paired, {}).size());
  }
  const std::string_view replaced =
      std::string_view(*then.document.text).substr(then.offset, suggestion.end - then.offset);
  if (!replaced.ends_with(*paired) && !holds_in_order(text, *paired)) return std::nullopt;

  Suggestion left{now.offset, now.offset + paired->size(), std::string(text)};
  if (is_blank(leaving_closers(left, *now.document.text).text)) return std::nullopt;
  return left;
}

Suggestion leaving_closers(Suggestion suggestion, std::string_view document) {
  std::string& text = suggestion.text;
  const std::string_view first_line = std::string_view(text).substr(0, line_end(text, 0));
  const std::string_view replaced = document.substr(suggestion.begin, suggestion.end - suggestion.begin);
  // The end of a block is not the closer of its header.
  if (first_line.size() < text.size() && holds_in_order(first_line, replaced)) return suggestion;
  for (; suggestion.end > suggestion.begin && text.ends_with(document[suggestion.end - 1]); --suggestion.end) {
    text.pop_back();
  }
  if (text.empty()) suggestion.end = suggestion.begin;
  return suggestion;
}

Spot after_accepting(const Suggestion& suggestion, const Spot& spot) {
  std::string text = *spot.document.text;
  text.replace(suggestion.begin, suggestion.end - suggestion.begin, suggestion.text);
  return {{spot.document.path, spot.document.language, std::make_shared<const std::string>(std::move(text))},
          spot.name,
          suggestion.begin + suggestion.text.size()};
}
}  // namespace completion::trimming
