// From the text that the model wrote to the suggestion that the user sees.
#include "completion/answer/trim.h"

#include <string>

#include "completion/answer/cleanup.h"
#include "completion/answer/closers.h"
#include "completion/answer/extent.h"
#include "completion/text.h"

namespace completion {
bool Trimmer::has_enough(std::string_view written) const {
  const Cleaned cleaned = clean_up(written, around_);
  return cleaned.ended || find_end(cleaned.text, around_, multiline_).has_value();
}

Suggestion Trimmer::suggestion(std::string_view written, bool cut_off) const {
  Cleaned cleaned = clean_up(written, around_);
  if (cleaned.ended || !cut_off) cleaned.text += '\n';
  std::string_view text = cleaned.text;
  if (const std::optional<std::size_t> end = find_end(text, around_, multiline_)) {
    text = text.substr(0, *end);
  } else {
    // Half a line is offered only where there is no whole one.
    const std::string_view whole_lines = text.substr(0, line_start(text, text.size()));
    text = is_blank(whole_lines) ? text.substr(0, end_before_loop(text)) : whole_lines;
  }
  // Before more code, a final space is part of the suggestion: `const ▮int x`.
  text = around_.ends_line() ? trim_end(text) : text.substr(0, line_end(text, 0));
  const Settled settled = settle_closers(text, around_);
  if (is_blank(settled.text)) return {.begin = cursor_, .end = cursor_};
  return {.text = std::string(settled.text), .begin = cursor_, .end = cursor_ + settled.replaced};
}
}  // namespace completion
