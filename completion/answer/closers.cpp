// Settles a suggestion with what follows the cursor on its line, so that nothing is there twice.
#include "completion/answer/closers.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "completion/text.h"

namespace completion {
namespace {
bool is_one_of(char letter, std::string_view set) { return set.find(letter) != std::string_view::npos; }
bool is_quote(char letter) { return is_one_of(letter, "\"'`"); }

// The first `quote` from `from` on that is not escaped, if it is on the same line.
std::optional<std::size_t> closing_quote(std::string_view text, std::size_t from, char quote) {
  for (std::size_t at = from; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == quote) return at;
  }
  return std::nullopt;
}

// The quote that follows the cursor, if it ends a string that the cursor is in.
std::optional<char> open_quote(const Surroundings& around) {
  if (around.rest.empty() || !is_quote(around.rest.front())) return std::nullopt;
  const char quote = around.rest.front();
  bool inside = false;
  for (auto at = closing_quote(around.typed, 0, quote); at; at = closing_quote(around.typed, *at + 1, quote)) {
    inside = !inside;
  }
  return inside ? std::optional(quote) : std::nullopt;
}

// Where `text` closes a string or bracket that it did not open.
std::vector<std::size_t> unmatched_closers(std::string_view text, std::optional<char> quote) {
  std::vector<std::size_t> found;
  std::size_t at = 0;
  if (quote) {
    const std::optional<std::size_t> end = closing_quote(text, 0, *quote);
    if (!end) return found;
    // Three quotes end a long string.
    for (at = *end; at < text.size() && text[at] == *quote; ++at) found.push_back(at);
  }
  for (std::size_t depth = 0; at < text.size(); ++at) {
    if (is_quote(text[at])) {
      at = closing_quote(text, at + 1, text[at]).value_or(at);  // A lone one is an apostrophe or a lifetime.
    } else if (is_one_of(text[at], "([{")) {
      ++depth;
    } else if (is_one_of(text[at], ")]}")) {
      depth > 0 ? static_cast<void>(--depth) : found.push_back(at);
    }
  }
  return found;
}

// The model has seen the rest of the line, or writes on without knowing of it: stop where the two meet.
Settled stop_before_rest(std::string_view text, const Surroundings& around) {
  constexpr std::size_t too_long_for_chance = 4;
  const std::string_view rest = trim(around.rest);
  for (const std::size_t at : unmatched_closers(text, open_quote(around))) {
    if (text[at] == rest.front()) return {text.substr(0, at)};
  }
  std::size_t echo = rest.size() >= too_long_for_chance ? text.find(rest) : std::string_view::npos;
  if (echo == std::string_view::npos && text.ends_with(rest)) echo = text.size() - rest.size();
  text = text.substr(0, echo);
  return {indentation(around.rest).empty() ? text : trim_end(text)};
}

// The model has not seen the closers that end the line, so it may have written its own.
Settled share_closers(std::string_view text, const Surroundings& around) {
  const std::string_view rest = trim_end(around.rest);
  std::size_t replaced = 0;
  std::optional<std::size_t> after_last_match;
  for (const std::size_t at : unmatched_closers(text, open_quote(around))) {
    const std::size_t next = rest.find_first_not_of(" \t", replaced);
    if (next == std::string_view::npos || rest[next] != text[at]) break;
    replaced = next + 1;
    after_last_match = at + 1;
  }
  const std::string_view left = trim(rest.substr(replaced));
  if (!left.empty() && !is_one_of(left.front(), ")]}\"'`")) {
    // Punctuation such as `;` stays the end of the line.
    if (text.ends_with(left)) {
      replaced = rest.size();
    } else if (after_last_match) {
      text = text.substr(0, *after_last_match);
    }
  }
  // Where both end alike, the file's own characters stay, and the cursor ends up before them.
  for (; replaced > 0 && text.ends_with(rest[replaced - 1]); --replaced) text.remove_suffix(1);
  return {text, replaced};
}
}  // namespace

Settled settle_closers(std::string_view text, const Surroundings& around) {
  return around.ends_line() ? share_closers(text, around) : stop_before_rest(text, around);
}
}  // namespace completion
