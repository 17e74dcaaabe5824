#include "completion/next_edit/token_diff.h"

#include <algorithm>
#include <string>

#include "completion/text.h"
#include "context_builder/history/edit_history.h"
#include "context_builder/names/occurrences.h"
#include "context_builder/text/diff.h"

namespace completion::next_edit {
namespace {
// One token to a line, for a line diff to compare.
struct TokenLines {
  explicit TokenLines(std::string_view source) : text(source), tokens(tokens_of(source)) {
    for (const std::string_view token : tokens) lines.append(token == "\n" ? "" : token).push_back('\n');
  }

  [[nodiscard]] ByteRange gap_of(ByteRange changed) const {
    const std::size_t first = std::ranges::count(std::string_view(lines).substr(0, changed.begin), '\n');
    const std::size_t end = first + std::ranges::count(changed.of(lines), '\n');
    const auto start_of = [&](std::size_t at) -> std::size_t { return tokens[at].data() - text.data(); };
    return {first == 0 ? 0 : start_of(first - 1) + tokens[first - 1].size(),
            end == tokens.size() ? text.size() : start_of(end)};
  }

  std::string_view text;
  Words tokens;
  std::string lines;
};
}  // namespace

Words tokens_of(std::string_view text) {
  Words tokens;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at++;
    while (is_word_byte(text[start]) && at < text.size() && is_word_byte(text[at])) ++at;
    if (text[start] != ' ' && text[start] != '\t') tokens.push_back(text.substr(start, at - start));
  }
  return tokens;
}

bool is_identifier(std::string_view token) {
  return !token.empty() && is_word_byte(token.front()) && !is_digit(token.front());
}

bool is_own_name(std::string_view token) { return is_identifier(token) && !context_builder::names::is_keyword(token); }

bool has_run(std::span<const std::string_view> tokens, std::span<const std::string_view> run) {
  return !std::ranges::search(tokens, run).empty();
}

std::vector<support::Change> token_changes(std::string_view before, std::string_view after) {
  const TokenLines old_tokens(before);
  const TokenLines new_tokens(after);
  std::vector<support::Change> changes = context_builder::changes_between(old_tokens.lines, new_tokens.lines);
  for (support::Change& change : changes) change = {old_tokens.gap_of(change.before), new_tokens.gap_of(change.after)};
  return changes;
}

Edit trimmed_edit(std::string_view before, std::string_view after) {
  support::Change change = context_builder::changed_lines(before, after);
  if (change.before.size() > 0 && change.after.size() > 0) {
    change = support::difference(before, after);
    const auto is_in_word = [](std::string_view text, std::size_t at) {
      return at > 0 && at < text.size() && is_word_byte(text[at - 1]) && is_word_byte(text[at]);
    };
    while (is_in_word(before, change.before.begin) || is_in_word(after, change.after.begin))
      change.after.begin = --change.before.begin;
    for (; is_in_word(before, change.before.end) || is_in_word(after, change.after.end); ++change.after.end)
      ++change.before.end;
  }
  return {change.before.begin, change.before.end, std::string(change.after.of(after))};
}
}  // namespace completion::next_edit
