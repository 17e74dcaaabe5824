// Puts the rows that a rewrite has lost into words.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "completion/refactor/checks.h"
#include "completion/text.h"

namespace completion {
namespace {
using LostRows = std::span<const RowExchange::Lost>;

// Dots that stand for something. `...rest` and `f(args...)` are code.
bool is_ellipsis(const Row& row) {
  return std::ranges::any_of(std::array<std::string, 2>{"...", "…"}, [&](const std::string& dots) {
    const std::string_view text = row.spelling;
    if (row.is_comment || !row.has_words()) return text.find(dots) != std::string_view::npos;
    return text == dots || text.starts_with(dots + ' ') || text.ends_with(": " + dots) ||
           text.find("{ " + dots + " }") != std::string_view::npos;
  });
}

void refuse_omission(const Version& before, const Version& after, const RowExchange& exchange, Findings& findings) {
  constexpr std::uint32_t longest_gap = 100;
  constexpr std::size_t most_shrinkage = 5;
  const std::size_t lost_code = std::ranges::count_if(exchange.lost, [&](const RowExchange::Lost& lost) {
    return !lost.part && !before.rows[lost.row].is_comment && before.rows[lost.row].has_words();
  });
  const std::uint32_t first = before.rows[exchange.lost.front().row].line;
  for (const std::size_t index : exchange.changed) {
    // One statement may rightly give way to `...`, as when a class becomes a protocol.
    const Row& row = after.rows[index];
    if (lost_code < (row.is_comment ? 1 : 2) || !is_ellipsis(row)) continue;
    findings.refuse(fmt::format("the model put a placeholder in the place of the code at line {}: {}", first + 1,
                                quoted_code(row.spelling)),
                    "select only the code that should change, and try again");
  }
  const std::size_t last_row = exchange.lost.back().row;
  const std::uint32_t lines = before.rows[last_row].line - first + 1;
  const bool is_one_gap = 2 * exchange.lost.size() > last_row - exchange.lost.front().row;
  if (lines >= longest_gap && is_one_gap && lost_code > most_shrinkage * exchange.fresh.size()) {
    findings.refuse(
        fmt::format("the model left out {} lines from line {} on, as if it had been cut off", lines, first + 1),
        "select only the code that should change, or delete those lines yourself if they should go");
  }
}

// A reply may be closed with a fence although its last line is only the start of the old one.
void check_last_line(const Version& before, const Version& after, Findings& findings) {
  if (after.rows.empty()) return;
  const Row& last = after.rows.back();
  const auto is_whole = [&](const Row& row) { return row.spelling == last.spelling; };
  const auto goes_on = [&](const Row& row) {
    return row.spelling.starts_with(last.spelling) && has_word(row.spelling.substr(last.spelling.size()));
  };
  // A variable may have been given a shorter name.
  const auto uses_last_word = [&](const Row& row) {
    return &row != &last && std::ranges::count(row.tokens, last.tokens.back().text, &SourceToken::text) > 0;
  };
  const auto old = std::ranges::find_if(before.rows, goes_on);
  if (old == before.rows.end() || std::ranges::any_of(before.rows, is_whole) ||
      std::ranges::any_of(after.rows, uses_last_word))
    return;
  findings.ask(fmt::format("Line {} is cut short: {}.", old->line + 1, quoted_code(last.spelling)));
}

// The outermost ones.
std::vector<std::string> definitions_in(const Source& source, LineRange lines) {
  constexpr std::size_t most_named = 8;
  const std::vector<context_builder::Definition>& definitions = source.outline().definitions;
  std::vector<std::string> names;
  for (const context_builder::Definition& definition : definitions) {
    if (lines.contains(definition.name.line) &&
        !(definition.parent && lines.contains(definitions[*definition.parent].name.line)))
      names.push_back('`' + full_name(source, definition) + '`');
  }
  if (const std::size_t count = names.size(); count > most_named) {
    names.resize(most_named);
    names.push_back(fmt::format("and {} more", count - most_named));
  }
  return names;
}

std::string describe_stretch(const Version& before, LostRows lost) {
  const Row& first = before.rows[lost.front().row];
  const LineRange lines{first.line, before.rows[lost.back().row].line};
  if (const auto& part = lost.front().part)
    return fmt::format("Line {} has lost {}: {}", first.line + 1, quoted_code(*part), quoted_code(first.spelling));
  const auto all_are = [&](const auto& test) {
    return std::ranges::all_of(lost, [&](const RowExchange::Lost& each) { return test(before.rows[each.row]); });
  };
  const bool is_comment = all_are(std::mem_fn(&Row::is_comment));
  const char* kind = is_comment                                                                     ? "comment"
                     : all_are([](const Row& row) { return row.tokens.front().role.in_decorator; }) ? "decorator"
                     : languages::is_prose_or_data(before.source.file)                              ? "text"
                                                                                                    : "code";
  const std::string place = lines.first == lines.last ? fmt::format("line {}", lines.first + 1)
                                                      : fmt::format("lines {} to {}", lines.first + 1, lines.last + 1);
  const std::vector<std::string> names = is_comment ? std::vector<std::string>() : definitions_in(before.source, lines);
  if (!names.empty()) return fmt::format("The code of {} is gone, which defined {}", place, fmt::join(names, ", "));
  const auto telling = std::ranges::find_if(lost, [&](const auto& each) { return before.rows[each.row].has_words(); });
  return fmt::format("The {} of {} is gone: {}{}", kind, place,
                     quoted_code(telling != lost.end() ? before.rows[telling->row].spelling : first.spelling),
                     lost.size() > 1 ? " and more" : "");
}

// Lost rows with nothing but brackets between them.
LostRows first_stretch(const Version& before, LostRows lost) {
  std::size_t count = 1;
  for (; count < lost.size() && !lost.front().part && !lost[count].part; ++count) {
    const auto between = std::span(before.rows).first(lost[count].row).subspan(lost[count - 1].row + 1);
    if (std::ranges::any_of(between, &Row::has_words)) break;
  }
  return lost.first(count);
}
}  // namespace

Findings check_losses(const Version& before, const Version& after, const std::vector<RowExchange>& exchanges) {
  Findings findings;
  constexpr std::size_t most_named = 20;
  std::size_t count = 0;
  for (const RowExchange& exchange : exchanges) {
    refuse_omission(before, after, exchange, findings);
    const bool only_comments_are_new =
        !exchange.fresh.empty() &&
        std::ranges::all_of(exchange.fresh, [&](std::size_t row) { return after.rows[row].is_comment; });
    for (LostRows rest = exchange.lost; !rest.empty();) {
      const LostRows stretch = first_stretch(before, rest);
      rest = rest.subspan(stretch.size());
      if (++count > most_named) continue;
      std::string sentence = describe_stretch(before, stretch) + '.';
      if (only_comments_are_new && rest.empty() && !stretch.front().part)
        sentence += fmt::format(" In its place is only a comment: {}.",
                                quoted_code(after.rows[exchange.fresh.front()].spelling));
      findings.ask(std::move(sentence));
    }
  }
  if (count == 0) check_last_line(before, after, findings);
  if (count > most_named) findings.ask(fmt::format("Something is gone in {} more places.", count - most_named));
  return findings;
}
}  // namespace completion
