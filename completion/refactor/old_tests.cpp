#include "completion/refactor/old_tests.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "completion/text.h"
#include "context_builder/text/regex.h"
#include "support/error.h"

namespace completion {
namespace {
using context_builder::Definition;

// Takes in the lines that are indented under it, and the closer that follows them.
LineRange with_body(const Source& source, LineRange lines) {
  const std::size_t depth = indentation(source.lines[lines.first]).size();
  for (std::uint32_t line = lines.last + 1; line < source.lines.count(); ++line) {
    const std::string_view text = source.lines[line];
    if (is_blank(text)) continue;
    const bool closes = indentation(text).size() == depth && (!has_word(text) || trim(text).starts_with("end"));
    if (indentation(text).size() > depth || closes) lines.last = line;
    if (indentation(text).size() <= depth) break;
  }
  return {with_preamble(source, lines.first), lines.last};
}

// Without blank lines, and without the comments above it.
std::string essence_of(const Source& source, LineRange lines) {
  std::string text;
  for (const std::string_view line : filled_lines(source.lines[lines])) {
    const std::string_view start = trim(line).substr(0, 2);
    if (!text.empty() || !(is_listed(start, "// /* */ --") || start == "# " || start.starts_with('*')))
      text.append(line).append("\n");
  }
  return text;
}

std::multiset<std::string> tests_in(const Source& source) {
  std::multiset<std::string> tests;
  for (const LineRange lines : test_lines(source)) tests.insert(essence_of(source, lines));
  for (const Definition& definition : source.outline().definitions) {
    if (definition.kind == context_builder::Kind::type)
      tests.insert(essence_of(source, {with_preamble(source, definition.whole.first), definition.name.line}));
  }
  return tests;
}

// The names that the text's imports bring in, and the line of each.
std::multimap<std::string_view, std::string_view> imported_names(const Source& source) {
  static const context_builder::Regex names(R"( ^ (?: from \ \S+ \ import \ ( .* ) ) )");
  std::multimap<std::string_view, std::string_view> imported;
  names.for_each(*source.text, [&](const context_builder::Regex::Match& match) {
    const std::string_view module = match.whole.substr(0, match.whole.size() - match.group.size());
    for (const std::string_view item : support::split(match.group, ','))
      imported.emplace(context_builder::last_word(trim(item)), module);
  });
  imported.erase("");
  return imported;
}

[[noreturn]] void refuse_hiding(std::string_view line) {
  throw support::Error("the model wrote a test that would hide or clash with an old one: " + quoted_code(line),
                       "try again, or select another function");
}
}  // namespace

std::vector<LineRange> test_lines(const Source& source) {
  // In JavaScript, Ruby and Lua, a test is a call.
  static const context_builder::Regex call(R"( \A \s* (?: it | test | specify ) (?: \. \w+ )* [(\ ] \s* ["'`] )");
  std::vector<LineRange> tests;
  for (const Definition& definition : source.outline().definitions) {
    if (definition.kind == context_builder::Kind::function) tests.push_back(with_body(source, definition.whole));
  }
  for (std::uint32_t line = 0; line < source.lines.count(); ++line) {
    if (call.is_in(source.lines[line])) tests.push_back(with_body(source, {line, line}));
  }
  std::ranges::sort(tests, {}, &LineRange::first);
  return tests;
}

bool keeps_old_tests(const Source& before, const Source& after) {
  return std::ranges::includes(tests_in(after), tests_in(before));
}

std::string without_hiding(const Source& before, const Source& after) {
  static const context_builder::Regex runs_alone(
      R"( \b (?: (?: it | test | describe ) \.only | fit | fdescribe ) [(\ ] \s* ["'`] | ^ (?: jest | vi ) \.mock \( | ^ pytestmark \b | ^ pytest\.skip )");
  std::vector<ByteRange> added;
  std::size_t growth = 0;
  for (const Edit& edit : edits_between(*before.text, *after.text)) {
    if (const auto found = runs_alone.find(edit.text); found && !is_blank(*before.text)) refuse_hiding(found->whole);
    added.push_back({edit.begin + growth, edit.begin + growth + edit.text.size()});
    growth += edit.text.size() - (edit.end - edit.begin);
  }

  const auto old_imports = imported_names(before);
  for (const auto& [name, module] : imported_names(after)) {
    const auto [first, end] = old_imports.equal_range(name);
    if (first != end && std::none_of(first, end, [&](const auto& old) { return old.second == module; }))
      refuse_hiding(std::string(module) + std::string(name));
  }

  const std::vector<Definition>& definitions = after.outline().definitions;
  const auto is_new = [&](const Definition& definition) {
    const std::size_t at = offset_in(*after.text, definition.name.spelling);
    return std::ranges::any_of(added, [&](ByteRange range) { return range.begin <= at && at < range.end; });
  };
  std::multiset<std::string> known;
  for (const auto& [name, module] : old_imports) known.emplace(name);
  for (const Definition& definition : definitions) {
    if (!is_new(definition)) known.insert(identity(after, definition));
  }
  std::map<std::size_t, std::string> suffixes;  // By their place.
  std::set<std::size_t> renamed;
  std::set<std::string> given;
  for (std::size_t index = 0; index < definitions.size(); ++index) {
    const Definition& definition = definitions[index];
    if (!is_new(definition) || (definition.parent && renamed.contains(*definition.parent))) continue;
    const std::string name = identity(after, definition);
    known.insert(name);
    if (known.count(name) == 1) continue;
    // There the name may be that of a macro, such as TEST.
    if (after.has(languages::Language::preprocessor)) refuse_hiding(after.lines[definition.name.line]);
    std::size_t number = 2;
    for (;; ++number) {
      const std::string candidate = fmt::format("{}_{}", definition.name.spelling, number);
      if (after.text->find(candidate) == std::string::npos && given.insert(candidate).second) break;
    }
    // The new tests that follow mean the new definition.
    const std::size_t start = offset_in(*after.text, definition.name.spelling);
    for (const ByteRange range : added) {
      context_builder::for_each_word(range.of(*after.text), [&](std::string_view word) {
        const std::size_t at = offset_in(*after.text, word);
        if (word == definition.name.spelling && at >= start) suffixes[at + word.size()] = fmt::format("_{}", number);
      });
    }
    renamed.insert(index);
  }
  std::vector<Edit> renamings;
  renamings.reserve(suffixes.size());
  for (const auto& [at, suffix] : suffixes) renamings.push_back({at, at, suffix});
  return apply_edits(*after.text, renamings);
}
}  // namespace completion
