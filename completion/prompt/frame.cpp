#include "completion/prompt/frame.h"

#include <algorithm>
#include <span>

#include "completion/text.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
constexpr std::size_t max_hidden_bytes = 128;
// More than code averages, so that text cut by bytes still has to be cut by tokens.
constexpr std::size_t generous_bytes_per_token = 8;

std::size_t choose_anchor(const Format& format, std::string_view text, std::size_t cursor, std::size_t reach) {
  const std::size_t earliest = cursor - std::min(cursor, reach);
  const std::size_t own_line = line_start(text, cursor);
  if (own_line < earliest) {
    // Tokens begin at a space, so cut a long line there.
    const std::size_t space = text.substr(0, cursor).find(' ', earliest);
    return space != std::string_view::npos ? space : character_start(text, earliest + (cursor - earliest) / 2);
  }
  const std::size_t line_above = line_start(text, trim_end(text.substr(0, own_line)).size());
  const std::size_t anchor = line_above >= earliest ? line_above : own_line;
  if (format.fills_middle()) return anchor;
  // No marker stands here, so the cut must fall between two tokens of the unbroken text. Some vocabularies join a line
  // end with the indentation after it, but all cut before the indentation's last blank.
  const std::size_t indent = indentation(text.substr(anchor, cursor - anchor)).size();
  return indent > 0 ? anchor + indent - 1 : anchor;
}

struct Fitted {
  std::string_view text;
  std::size_t tokens;
};

// As much of the end of `text` as fits, from the start of a line if that leaves anything.
Fitted fit_end(const engine::Tokenizer& tokenizer, std::string_view text, std::size_t max_tokens) {
  for (std::size_t bytes = max_tokens * generous_bytes_per_token;;) {
    if (bytes < text.size()) {
      const std::size_t cut = text.size() - bytes;
      const std::size_t next_line = line_end(text, cut - 1) + 1;
      const std::size_t in_line = character_start(text, std::min(cut + 3, text.size()));
      text.remove_prefix(next_line < text.size() ? next_line : in_line);
    }
    const Tokens tokens = tokenizer.encode(text);
    if (tokens.size() <= max_tokens) return {text, tokens.size()};
    bytes = std::min(tokenizer.decode(std::span(tokens).last(max_tokens)).size(), text.size() - 1);
  }
}

// As much of the start of `text` as fits, up to the end of a line if that leaves anything.
Fitted fit_start(const engine::Tokenizer& tokenizer, std::string_view text, std::size_t max_tokens) {
  for (std::size_t bytes = max_tokens * generous_bytes_per_token;;) {
    if (bytes < text.size()) {
      const std::size_t last_line = line_start(text, bytes);
      text = text.substr(0, last_line > 1 ? last_line : character_start(text, bytes));
    }
    const Tokens tokens = tokenizer.encode(text);
    if (tokens.size() <= max_tokens) return {text, tokens.size()};
    bytes = std::min(tokenizer.decode(std::span(tokens).first(max_tokens)).size(), text.size() - 1);
  }
}

std::size_t hidden_run(std::string_view after) {
  const std::string_view near = after.substr(0, max_hidden_bytes);
  return std::min(near.find_first_not_of(closers_and_blanks), near.size());
}

std::size_t suffix_start(std::string_view text, std::size_t cursor) {
  const std::size_t end = line_end(text, cursor);
  return end - cursor <= hidden_run(text.substr(cursor)) ? end : cursor;
}

// All that the suffix may hold.
std::string_view text_after(std::string_view text, std::size_t cursor, const FrameLimits& limits) {
  const std::size_t bottom = limits.lines_after ? lines_down(text, cursor, *limits.lines_after + 1) : text.size();
  return text.substr(0, bottom).substr(limits.hides_closers ? suffix_start(text, cursor) : cursor);
}

void set_suffix(Frame& frame, std::string_view text, std::string_view suffix) {
  frame.suffix = suffix;
  frame.ends_file = suffix.end() == text.end();
}

bool suffix_follows(const Frame& frame, std::string_view after) {
  if (!frame.suffix) return true;
  for (std::size_t hidden = 0, most = frame.hides_closers ? hidden_run(after) : 0; hidden <= most; ++hidden) {
    const std::string_view rest = after.substr(hidden);
    if (frame.ends_file ? rest == *frame.suffix : rest.starts_with(*frame.suffix)) return true;
  }
  return false;
}

std::optional<std::size_t> find_anchor(const Frame& frame, std::string_view before, std::size_t max_bytes) {
  const std::size_t earliest = before.size() - std::min(before.size(), max_bytes);
  if (frame.anchor >= earliest && frame.anchor <= before.size() &&
      before.substr(0, frame.anchor).ends_with(frame.prefix)) {
    return frame.anchor;
  }
  if (frame.starts_file || frame.prefix.empty()) return std::nullopt;
  // An edit above the frame has moved it.
  const std::size_t from = earliest - std::min(earliest, frame.prefix.size());
  const std::size_t found = before.substr(from).rfind(frame.prefix);
  if (found == std::string_view::npos) return std::nullopt;
  return from + found + frame.prefix.size();
}
}  // namespace

std::optional<std::string_view> Frame::tail(std::string_view text, std::size_t cursor, std::size_t max_bytes) const {
  if (!suffix_follows(*this, text.substr(cursor))) return std::nullopt;
  const std::optional<std::size_t> start = find_anchor(*this, text.substr(0, cursor), max_bytes);
  if (!start) return std::nullopt;
  return text.substr(*start, cursor - *start);
}

std::optional<Frame> Frame::moved_to(const Format& format, std::string_view text, std::size_t cursor,
                                     const FrameLimits& limits) const {
  const std::optional<std::size_t> start = find_anchor(*this, text.substr(0, cursor), limits.tail_bytes);
  if (!start || !suffix) return std::nullopt;
  Frame frame{.prefix = prefix, .anchor = *start, .starts_file = starts_file, .hides_closers = limits.hides_closers};
  set_suffix(frame, text, fit_start(format.tokenizer(), text_after(text, cursor, limits), limits.tokens / 4).text);
  return frame;
}

Frame cut_frame(const Format& format, std::string_view text, std::size_t cursor, const FrameLimits& limits) {
  const engine::Tokenizer& tokenizer = format.tokenizer();
  Frame frame{.anchor = choose_anchor(format, text, cursor, limits.tail_bytes), .hides_closers = limits.hides_closers};
  const std::size_t top =
      limits.lines_before ? std::min(lines_up(text, cursor, *limits.lines_before), frame.anchor) : 0;
  const std::string_view after = format.fills_middle() ? text_after(text, cursor, limits) : std::string_view();

  // The suffix is sure of a quarter, and either side gets what the other leaves.
  const std::size_t suffix_share = fit_start(tokenizer, after, limits.tokens / 4).tokens;
  const Fitted prefix = fit_end(tokenizer, text.substr(top, frame.anchor - top), limits.tokens - suffix_share);
  frame.prefix = prefix.text;
  frame.starts_file = frame.prefix.size() == frame.anchor;
  if (format.fills_middle()) set_suffix(frame, text, fit_start(tokenizer, after, limits.tokens - prefix.tokens).text);
  return frame;
}
}  // namespace completion
