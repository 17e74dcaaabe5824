#include "completion/refactor/copied_callers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "completion/text.h"
#include "context_builder/text/diff.h"

namespace completion {
std::string without_copied_callers(const Source& before, const Source& after,
                                   std::span<const context_builder::Snippet> callers, Findings& findings) {
  // The lines that only the callers have, and the file of each.
  std::map<std::string_view, std::string_view> foreign;
  for (const context_builder::Snippet& snippet : callers) {
    for (const std::string_view line : filled_lines(snippet.text)) {
      if (has_word(line) && snippet.path != before.path) foreign.emplace(trim(line), snippet.path);
    }
  }
  for (const std::string_view line : filled_lines(*before.text)) foreign.erase(trim(line));
  if (foreign.empty()) return *after.text;
  std::set<std::string_view> old_names;
  for (const context_builder::Definition& definition : before.outline().definitions)
    old_names.insert(definition.name.spelling);
  const auto is_foreign = [&](std::uint32_t line) { return foreign.contains(trim(after.lines[line])); };
  const auto calls_this_file = [&](std::uint32_t line) {
    bool calls = false;
    context_builder::for_each_word(after.lines[line],
                                   [&](std::string_view word) { calls |= old_names.contains(word); });
    return calls && is_foreign(line);
  };

  std::set<std::uint32_t> copied;
  std::optional<std::uint32_t> first_call;
  for (const context_builder::Definition& definition : after.outline().definitions) {
    const std::string_view name = definition.name.spelling;
    const auto names_it = [&](const auto& entry) { return entry.first.find(name) != std::string_view::npos; };
    if (old_names.contains(name) || std::ranges::none_of(foreign, names_it)) continue;
    for (std::uint32_t line = definition.whole.first; line <= definition.whole.last; ++line) {
      if (!calls_this_file(line)) continue;
      first_call = first_call.value_or(line);
      for (auto each = with_preamble(after, definition.whole.first); each <= definition.whole.last; ++each)
        copied.insert(each);
      break;
    }
  }
  for (std::uint32_t line = 0; line < after.lines.count(); ++line) {
    if (copied.contains(line) || !is_foreign(line)) continue;
    if (first_call && indentation(after.lines[line]).empty()) {
      copied.insert(line);
    } else if (calls_this_file(line) && indentation(after.lines[line]).empty()) {
      findings.ask(fmt::format("The new line {} is a copy from {}.", quoted_code(after.lines[line]),
                               foreign.at(trim(after.lines[line]))));
    }
  }
  if (!first_call) return *after.text;

  // Only what was inserted is taken out, with the blank lines that came with it.
  std::vector<Edit> edits;
  for (const support::Change& change : context_builder::changes_between(*before.text, *after.text)) {
    Edit& edit = edits.emplace_back(Edit{change.before.begin, change.before.end});
    bool took_any = false;
    for (std::size_t at = change.after.begin; at < change.after.end; at = lines_down(*after.text, at, 1)) {
      const std::uint32_t line = after.lines.line_at(at);
      took_any |= copied.contains(line);
      if (!copied.contains(line)) edit.text += after.lines[LineRange{line, line}];
    }
    if (took_any) edit.text.resize(is_blank(edit.text) ? 0 : lines_down(edit.text, trim_end(edit.text).size(), 1));
  }
  findings.warn(fmt::format("The model also copied code from {}; that was left out.",
                            foreign.at(trim(after.lines[*first_call]))));
  return apply_edits(*before.text, edits);
}
}  // namespace completion
