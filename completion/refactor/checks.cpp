// Compares a file's syntax and definitions before and after a rewrite.
#include "completion/refactor/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "completion/text.h"
#include "context_builder/syntax/errors.h"
#include "context_builder/text/diff.h"
#include "support/error.h"

namespace completion {
namespace {
using context_builder::Definition;

std::string full_name(const Source& source, const Definition& definition) {
  const std::string name(definition.name.spelling);
  return definition.parent ? full_name(source, source.outline().definitions[*definition.parent]) + '.' + name : name;
}

// Where a name may be defined many times over, as an overload or a method of another receiver, its line tells it apart.
std::string identity(const Source& source, const Definition& definition) {
  const std::string_view family = source.family();
  const bool is_unique = family == "python" || family == "js" || family == "ruby" || family == "shell";
  return full_name(source, definition) + std::string(is_unique ? "" : trim(source.lines[definition.name.line]));
}

std::map<std::string, std::size_t> count_definitions(const Source& source, auto key) {
  std::map<std::string, std::size_t> counts;
  for (const Definition& definition : source.outline().definitions) ++counts[key(source, definition)];
  return counts;
}

bool defines_again(const Source& before, const Source& after, LineRange selected) {
  const auto old_counts = count_definitions(before, identity);
  auto new_counts = count_definitions(after, identity);
  for (const Definition& definition : before.outline().definitions) {
    if (selected.contains(definition.name.line)) new_counts.erase(identity(before, definition));
  }
  return std::ranges::any_of(old_counts, [&](const auto& old) { return new_counts[old.first] > old.second; });
}

// New code may well copy a line or two from afar. Copies of the selection's neighbours, or of the file's two ends, show
// that the model went on writing the file.
bool repeats_surroundings(std::string_view text, ByteRange selection, std::string_view code) {
  constexpr std::size_t neighbours = 3;
  std::vector<std::string_view> landmarks = filled_lines(text);
  std::unordered_map<std::string_view, std::size_t> counts;
  for (const std::string_view line : landmarks) ++counts[line];
  std::erase_if(landmarks, [&](std::string_view line) {
    const std::size_t at = offset_in(text, line);
    return counts[line] > 1 || !has_word(line) || (selection.begin <= at && at < selection.end);
  });
  const std::size_t above =
      std::ranges::count_if(landmarks, [&](std::string_view line) { return offset_in(text, line) < selection.begin; });
  const std::vector<std::string_view> lines = filled_lines(code);
  const std::unordered_set<std::string_view> written(lines.begin(), lines.end());
  std::size_t copied = 0;
  for (std::size_t i = 0; i < landmarks.size(); ++i) {
    const bool is_telling = i == 0 || i + 1 == landmarks.size() || (i + neighbours >= above && i < above + neighbours);
    if (is_telling && written.contains(landmarks[i])) ++copied;
  }
  return copied >= 2 || (copied == 1 && landmarks.size() <= 2);
}

// Where an old position lies in the new text. One inside a change goes to that change's start or end.
std::size_t moved(std::size_t position, std::span<const context_builder::Change> changes, bool to_end) {
  std::size_t result = position;
  for (const context_builder::Change& change : changes) {
    if (position < change.old_begin) break;
    if (position <= change.old_end) return to_end ? change.new_end : change.new_begin;
    result = position - change.old_end + change.new_end;
  }
  return result;
}
}  // namespace

void refuse_strays(const Source& before, const Source& after, ByteRange selection, std::string_view code) {
  const LineRange selected = lines_of(before, selection);
  if (!repeats_surroundings(*before.text, selection, code) && !defines_again(before, after, selected)) return;
  throw support::Error(fmt::format("the model changed code outside the selection, lines {} to {}", selected.first + 1,
                                   selected.last + 1),
                       "select all the code that should change, or nothing for the whole file");
}

std::vector<std::string> refuse_new_syntax_errors(const Source& before, const Source& after) {
  if (before.language == nullptr) {
    const bool is_prose = before.file.extension() != ".json" && context_builder::is_prose_or_data(before.file);
    if (is_prose || !is_balanced(*before.text) || is_balanced(*after.text)) return {};
    return {"The brackets no longer balance, and this language's syntax cannot be checked."};
  }
  const auto old_errors = context_builder::syntax_errors(*before.language, *before.text);
  const auto new_errors = context_builder::syntax_errors(*before.language, *after.text);
  if (!old_errors || !new_errors) return {"The syntax was not checked, because parsing took too long."};

  const auto last_line = [](const Source& source, LineRange range) {
    return std::min(range.last, source.lines.count() - 1);
  };
  const std::vector<context_builder::Change> changes = context_builder::changes_between(*before.text, *after.text);
  std::vector<LineRange> excused;
  for (const LineRange error : *old_errors) {
    const ByteRange old = bytes_of(before, {std::min(error.first, last_line(before, error)), last_line(before, error)});
    excused.push_back(lines_of(after, {moved(old.begin, changes, false), moved(old.end, changes, true)}));
  }
  std::vector<std::string> warnings;
  for (const LineRange error : *new_errors) {
    const std::uint32_t first = std::min(error.first, last_line(after, error));
    if (std::ranges::none_of(excused, [&](LineRange old) { return old.first <= error.last && first <= old.last; })) {
      throw support::Error(fmt::format("the rewrite adds a syntax error at line {} of the new text: `{}`", first + 1,
                                       valid_utf8_prefix(trim(after.lines[first]).substr(0, 80))),
                           "try again with a narrower selection or a more exact instruction");
    }
    const ByteRange bytes = bytes_of(after, {first, last_line(after, error)});
    const bool is_touched = std::ranges::any_of(changes, [&](const context_builder::Change& change) {
      return change.new_begin < bytes.end && bytes.begin < change.new_end;
    });
    if (is_touched && warnings.empty()) {
      warnings.push_back(
          fmt::format("The text had a syntax error near line {} already, which may hide new ones.", first + 1));
    }
  }
  return warnings;
}

std::vector<std::string> vanished_definitions(const Source& before, const Source& after) {
  constexpr std::size_t most_named = 8;
  auto old_counts = count_definitions(before, full_name);
  auto new_counts = count_definitions(after, full_name);
  const auto new_identities = count_definitions(after, identity);
  const std::vector<Definition>& definitions = before.outline().definitions;
  std::vector<std::string> warnings;
  std::size_t count = 0;
  for (const Definition& definition : definitions) {
    const std::string name = full_name(before, definition);
    if (new_counts[name] >= old_counts[name] || new_identities.contains(identity(before, definition))) continue;
    if (definition.parent && new_counts[full_name(before, definitions[*definition.parent])] == 0) continue;
    --old_counts[name];
    if (++count > most_named) continue;
    warnings.push_back(
        fmt::format("`{}` (line {}) is no longer defined here; check what uses it.", name, definition.name.line + 1));
  }
  if (count > most_named) warnings.push_back(fmt::format("{} more definitions are gone.", count - most_named));
  return warnings;
}
}  // namespace completion
