#include "completion/refactor/old_tests.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "completion/text.h"
#include "context_builder/text/regex.h"
#include "support/error.h"

namespace completion {
namespace {
using context_builder::Definition;

// The decorators above the line, the line, and the lines indented under it.
std::string test_at(const Source& source, std::uint32_t header, std::uint32_t last) {
  std::string text;
  for (std::uint32_t line = with_preamble(source, header); line < header; ++line) {
    const std::string_view above = trim(source.lines[line]);
    if (above.starts_with('@') || above.starts_with("#[") || above.starts_with('[')) text.append(above).append("\n");
  }
  const std::size_t depth = indentation(source.lines[header]).size();
  for (std::uint32_t line = header; line < source.lines.count(); ++line) {
    if (is_blank(source.lines[line])) continue;
    if (line > last && indentation(source.lines[line]).size() <= depth) break;
    text.append(source.lines[line]).append("\n");
  }
  return text;
}

std::multiset<std::string> tests_in(const Source& source) {
  // In JavaScript, Ruby and Lua, a test is a call.
  static const context_builder::Regex call(R"( \A \s* (?: it | test | specify ) (?: \. \w+ )* [(\ ] \s* ["'`] )");
  std::multiset<std::string> tests;
  for (const Definition& definition : source.outline().definitions) {
    if (definition.kind == context_builder::Kind::function)
      tests.insert(test_at(source, definition.whole.first, definition.whole.last));
  }
  for (std::uint32_t line = 0; line < source.lines.count(); ++line) {
    if (call.is_in(source.lines[line])) tests.insert(test_at(source, line, line));
  }
  return tests;
}

[[noreturn]] void refuse_hiding(std::string_view line) {
  throw support::Error("the model wrote a test that would hide or clash with an old one: " + quoted_code(line),
                       "try again, or select another function");
}
}  // namespace

bool keeps_old_tests(const Source& before, const Source& after) {
  return std::ranges::includes(tests_in(after), tests_in(before));
}

std::string without_hiding(const Source& before, const Source& after) {
  static const context_builder::Regex runs_alone(
      R"( \b (?: (?: it | test | describe ) \.only | fit | fdescribe ) [(\ ] \s* ["'`] | ^ pytestmark \b | ^ pytest\.skip )");
  std::vector<ByteRange> added;
  std::size_t growth = 0;
  for (const Edit& edit : edits_between(*before.text, *after.text)) {
    if (const auto found = runs_alone.find(edit.text); found && !is_blank(*before.text)) refuse_hiding(found->whole);
    added.push_back({edit.begin + growth, edit.begin + growth + edit.text.size()});
    growth += edit.text.size() - (edit.end - edit.begin);
  }

  const std::vector<Definition>& definitions = after.outline().definitions;
  const auto is_new = [&](const Definition& definition) {
    const std::size_t at = offset_in(*after.text, definition.name.spelling);
    return std::ranges::any_of(added, [&](ByteRange range) { return range.begin <= at && at < range.end; });
  };
  std::multiset<std::string> known;
  for (const Definition& definition : definitions) {
    if (!is_new(definition)) known.insert(identity(after, definition));
  }
  std::vector<Edit> renamings;
  std::set<std::size_t> renamed;
  std::set<std::string> given;
  for (std::size_t index = 0; index < definitions.size(); ++index) {
    const Definition& definition = definitions[index];
    if (!is_new(definition) || (definition.parent && renamed.contains(*definition.parent))) continue;
    const std::string name = identity(after, definition);
    known.insert(name);
    if (known.count(name) == 1) continue;
    // There the name may be that of a macro, such as TEST.
    if (after.family() == "c") refuse_hiding(after.lines[definition.name.line]);
    std::size_t number = 2;
    for (;; ++number) {
      const std::string candidate = fmt::format("{}_{}", definition.name.spelling, number);
      if (after.text->find(candidate) == std::string::npos && given.insert(candidate).second) break;
    }
    const std::size_t end = offset_in(*after.text, definition.name.spelling) + definition.name.spelling.size();
    renamings.push_back({end, end, fmt::format("_{}", number)});
    renamed.insert(index);
  }
  std::ranges::sort(renamings, {}, &Edit::begin);
  return apply_edits(*after.text, renamings);
}
}  // namespace completion
