// Compares a file's syntax errors before and after a rewrite.
#include <fmt/core.h>

#include <algorithm>

#include "completion/refactor/checks.h"
#include "completion/text.h"
#include "context_builder/syntax/data_formats.h"
#include "context_builder/syntax/errors.h"
#include "context_builder/text/diff.h"

namespace completion {
namespace {
constexpr const char* narrower = "try again with a narrower selection or a more exact instruction";

// Where an old position lies in the new text. One inside a change goes to that change's start or end.
std::size_t moved(std::size_t position, std::span<const support::Change> changes, bool to_end) {
  std::size_t result = position;
  for (const support::Change& change : changes) {
    if (position < change.before.begin) break;
    if (position <= change.before.end) return to_end ? change.after.end : change.after.begin;
    result = position - change.before.end + change.after.end;
  }
  return result;
}

// The parser may place an error just past the text's end.
LineRange within(const Source& source, LineRange range) {
  return {std::min(range.first, source.lines.count() - 1), std::min(range.last, source.lines.count() - 1)};
}

void check_with_grammar(const Source& before, const Source& after, bool brackets_match, Findings& findings) {
  const auto old_errors = context_builder::syntax_errors(*before.language, *before.text);
  const auto new_errors = context_builder::syntax_errors(*before.language, *after.text);
  if (!old_errors || !new_errors) {
    findings.ask("The syntax was not checked, because parsing took too long.");
    return;
  }

  const std::vector<support::Change> changes = context_builder::changes_between(*before.text, *after.text);
  std::vector<LineRange> excused;
  for (const LineRange error : *old_errors) {
    const ByteRange old = bytes_of(before, within(before, error));
    excused.push_back(lines_of(after, {moved(old.begin, changes, false), moved(old.end, changes, true)}));
  }
  // Such code can derail the parser, which then reports an error in lines that did not change.
  std::string new_lines;
  for (const support::Change& change : changes) new_lines += change.after.of(*after.text);
  const bool may_derail = context_builder::may_be_misread(*before.language, new_lines);
  const bool brackets_may_differ =
      before.has(languages::Language::preprocessor) && new_lines.find("#el") != std::string::npos;

  std::optional<std::uint32_t> doubtful_line;
  for (const LineRange found : *new_errors) {
    const LineRange error = within(after, found);
    const ByteRange bytes = bytes_of(after, error);
    const bool is_touched = std::ranges::any_of(changes, [&](const support::Change& change) {
      return change.after.begin < bytes.end && bytes.begin < change.after.end;
    });
    const bool is_old =
        std::ranges::any_of(excused, [&](LineRange old) { return old.first <= error.last && error.first <= old.last; });
    const bool may_be_valid =
        (brackets_match || brackets_may_differ) &&
        ((may_derail && !is_touched) ||
         context_builder::may_be_misread(*before.language, after.lines[after.lines.widened(error, 1)]));
    if (!is_old && !may_be_valid) {
      return findings.refuse(fmt::format("the rewrite adds a syntax error at line {} of the new text: {}",
                                         error.first + 1, quoted_code(after.lines[error.first])),
                             narrower);
    }
    if ((is_touched || !is_old) && !doubtful_line) doubtful_line = error.first;
  }
  if (doubtful_line) {
    findings.warn(
        fmt::format("The parser cannot read the code near line {}, so a syntax error there may have gone unnoticed.",
                    *doubtful_line + 1));
  }
  if (!new_errors->empty() && !brackets_match) findings.ask("The brackets no longer balance as they did.");
}
}  // namespace

Findings check_syntax(const Version& before, const Version& after) {
  Findings findings;
  const Source& source = before.source;
  if (const auto error = context_builder::new_data_error(source.file, *source.text, *after.source.text))
    findings.refuse("the rewrite adds a syntax error: the new text is not valid " + *error, narrower);
  if (source.text->starts_with("#!") && !after.source.text->starts_with("#!"))
    findings.ask("The `#!` line is no longer the first, so the script will not start.");
  const bool brackets_match = have_same_open_brackets(before.rows, after.rows);
  if (source.has_exact_grammar()) {
    check_with_grammar(source, after.source, brackets_match, findings);
    return findings;
  }
  if (!brackets_match &&
      (!languages::is_prose_or_data(source.file) ||
       !languages::identify("", source.file).has(languages::Language::loose_brackets | languages::Language::keyed)) &&
      have_same_open_brackets(before.rows, {}))
    findings.ask("The brackets no longer balance, and this language's syntax cannot be checked.");
  return findings;
}
}  // namespace completion
