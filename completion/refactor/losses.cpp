// Notices code that the model left out, with or without a note in its place.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "completion/refactor/checks.h"
#include "completion/text.h"
#include "context_builder/text/diff.h"
#include "support/error.h"

namespace completion {
namespace {
using context_builder::Change;

constexpr std::string_view omission_words =
    "unchanged unmodified untouched omitted elided truncated brevity snip snipped";
constexpr std::string_view hint_words =
    "rest remaining remainder existing same previous original other others etc todo here continue continues changes "
    "before implementation";
constexpr std::string_view filler_words =
    "a above add all and are as be below body class classes code content contents definitions file follow follows for "
    "from function functions go goes implement imports in is it keep kept left line lines logic method methods module "
    "more no of on remain remains so stay stays the this to was your";
constexpr std::string_view removal_words =
    "remove removing removed delete deleting deleted drop strip erase discard eliminate rid prune cut stub stubs "
    "shorten summarize summarise";

std::size_t comment_start(std::string_view line) {
  std::size_t start = line.starts_with("* ") || line.starts_with("% ") || line.starts_with(';') ? 0 : line.size();
  for (const std::string_view mark : {"#", "//", "/*", "<!--", "-- ", "(*", "\"\"\"", "'''"})
    start = std::min(start, line.find(mark));
  return start;
}

bool is_code(std::string_view line) { return has_word(line.substr(0, comment_start(line))); }

bool is_stub(std::string_view line) {
  const std::string code(trim(line.substr(0, comment_start(line))));
  return code == "pass" || code.starts_with("raise NotImplementedError") || code.starts_with("todo!(") ||
         code.starts_with("unimplemented!(") || code.starts_with("throw new NotImplementedException") ||
         (code.starts_with("throw ") && code.find("ot implemented") != std::string::npos);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// `...rest` and `f(args...)` are code.
bool trails_off(std::string_view code, std::string_view comment) {
  return std::ranges::any_of(std::array<std::string, 2>{"...", "…"}, [&](const std::string& dots) {
    return contains(comment, dots) || code == dots || code.starts_with(dots + ' ') || code.ends_with(": " + dots) ||
           contains(code, "{ " + dots + " }") || (!has_word(code) && contains(code, dots));
  });
}

struct Tally {
  std::size_t omissions = 0;
  std::size_t hints = 0;
  std::size_t others = 0;
};

Tally tally_of(std::string_view text) {
  Tally tally;
  for (const std::string& word : words_of(text)) {
    if (is_listed(word, omission_words)) {
      ++tally.omissions;
    } else if (is_listed(word, hint_words)) {
      ++tally.hints;
    } else if (!is_listed(word, filler_words)) {
      ++tally.others;
    }
  }
  return tally;
}

// Its comment, or else the whole line, says nothing but that something is left out.
bool is_plain_note(std::string_view line) {
  const std::string_view comment = line.substr(comment_start(line));
  const std::string_view note = comment.empty() ? line : comment;
  const Tally tally = tally_of(note);
  return tally.others == 0 && (tally.omissions > 0 || trails_off("", note));
}

// The more code is lost beside it, the less it takes for a comment to count.
bool is_placeholder(std::string_view line, std::size_t lines_lost) {
  constexpr std::size_t suspicious_loss = 5;
  const std::string_view code = trim(line.substr(0, comment_start(line)));
  const std::string_view comment = line.substr(comment_start(line));
  if (trails_off(code, comment)) return true;

  const auto [omissions, hints, others] = tally_of(comment.empty() ? code : comment);
  if (comment.empty()) {
    const bool is_sentence = code.find_first_of("=;") == std::string_view::npos && words_of(code).size() > 1;
    return is_sentence && others == 0 && (omissions > 0 || contains(code, "est of") || hints > 1);
  }
  if (lines_lost >= suspicious_loss && (omissions > 0 || (hints > 0 && others <= 3))) return true;
  return omissions + hints > 0 && others <= 1;
}

// What one stretch of changes takes from the file and brings to it. Lines that only moved are in neither.
struct Exchange {
  std::uint32_t line = 0;  // In the old text, from 1.
  std::vector<std::string_view> removed;
  std::vector<std::string_view> added;
};

// A diff pairs up blank lines and closers by chance, so changes with only such lines between them are one.
std::vector<Change> joined(const std::vector<Change>& changes, std::string_view old_text) {
  std::vector<Change> result;
  for (const Change& change : changes) {
    if (result.empty() || has_word(ByteRange{result.back().old_end, change.old_begin}.of(old_text))) {
      result.push_back(change);
    } else {
      result.back().old_end = change.old_end;
      result.back().new_end = change.new_end;
    }
  }
  return result;
}

std::vector<Exchange> exchanges_between(const Source& before, const Source& after) {
  std::vector<Exchange> exchanges;
  for (const Change& change : joined(context_builder::changes_between(*before.text, *after.text), *before.text)) {
    Exchange& exchange = exchanges.emplace_back(Exchange{before.lines.line_at(change.old_begin) + 1});
    for (const std::string_view line : filled_lines(ByteRange{change.old_begin, change.old_end}.of(*before.text)))
      exchange.removed.push_back(trim(line));
    for (const std::string_view line : filled_lines(ByteRange{change.new_begin, change.new_end}.of(*after.text)))
      exchange.added.push_back(trim(line));
  }
  using Pool = std::unordered_multiset<std::string_view>;
  Pool all_removed;
  Pool all_added;
  for (const Exchange& exchange : exchanges) {
    all_removed.insert(exchange.removed.begin(), exchange.removed.end());
    all_added.insert(exchange.added.begin(), exchange.added.end());
  }
  const auto taken_from = [](Pool& pool) {
    return [&pool](std::string_view line) { return !pool.extract(line).empty(); };
  };
  for (Exchange& exchange : exchanges) {
    std::erase_if(exchange.removed, taken_from(all_added));
    std::erase_if(exchange.added, taken_from(all_removed));
  }
  return exchanges;
}

bool stands_for_code(std::string_view line, const Exchange& exchange, bool may_remove) {
  const std::size_t removed = std::ranges::count_if(exchange.removed, is_code);
  const std::size_t added = std::ranges::count_if(exchange.added, is_code);
  // A placeholder that looks like code makes up for none.
  const std::size_t kept = added - (is_code(line) ? 1 : 0);
  if (removed <= kept) return removed > 0 && !is_code(line) && !line.ends_with(',') && is_plain_note(line);
  if (removed == added && !is_stub(line)) {
    // A line for a line: it may keep the dots or the comment that it had, and `//` may be a division.
    const auto was_alike = [](std::string_view old) { return is_placeholder(old, 1); };
    const bool has_comment = comment_start(line) < line.size();
    if (std::ranges::any_of(exchange.removed, was_alike) || (has_comment && !is_plain_note(line))) return false;
  }
  return (is_stub(line) && !may_remove && removed > kept + 1) || is_placeholder(line, removed - kept);
}
}  // namespace

bool asks_for_removal(std::string_view instruction) {
  const std::vector<std::string> words = words_of(instruction.substr(0, instruction.find("```")));
  return std::ranges::any_of(words, [](const std::string& word) { return is_listed(word, removal_words); }) ||
         (std::ranges::count(words, "keep") > 0 && std::ranges::count(words, "only") > 0);
}

void refuse_placeholders(const Source& before, const Source& after, std::string_view instruction) {
  const bool may_remove = asks_for_removal(instruction);
  for (const Exchange& exchange : exchanges_between(before, after)) {
    for (const std::string_view line : exchange.added) {
      const bool is_suspect = is_stub(line) || is_placeholder(line, exchange.removed.size());
      if (!is_suspect || !stands_for_code(line, exchange, may_remove)) continue;
      throw support::Error(fmt::format("the model put a placeholder in the place of the code at line {}: `{}`",
                                       exchange.line, valid_utf8_prefix(line.substr(0, 80))),
                           "select only the code that should change, and try again");
    }
  }
}

void refuse_silent_loss(const Source& before, const Source& after, std::string_view instruction) {
  constexpr std::size_t long_stretch = 20;
  constexpr std::size_t most_shrinkage = 5;
  if (asks_for_removal(instruction)) return;
  for (const Exchange& exchange : exchanges_between(before, after)) {
    const std::size_t removed = std::ranges::count_if(exchange.removed, has_word);
    if (removed < long_stretch || removed <= most_shrinkage * exchange.added.size()) continue;
    throw support::Error(
        fmt::format("the model left out {} lines from line {} on, as if it had been cut off", removed, exchange.line),
        "select only the code that should change, or say \"remove\" in the instruction if those lines should go");
  }
}
}  // namespace completion
