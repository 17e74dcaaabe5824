#include "context_builder/syntax/grammar_gaps.h"

#include <map>

#include "context_builder/text/regex.h"

namespace context_builder {
bool may_be_misread(const Language& language, std::string_view lines) {
  static const std::map<std::string_view, Regex> by_family = [] {
    std::map<std::string_view, Regex> gaps;
    // A macro can stand for anything, and the grammar sees both branches of an `#if`.
    gaps.emplace(
        "c",
        R"( ^ [\ \t]* \# | \b (?! NULL \b ) [A-Z] [A-Z0-9_]{2,} \b | \b __ \w | <<< | \b (?: signals | slots ) : | \b emit \b
                        | ^ [\ \t]* (?! (?: if | for | while | switch | else ) \b ) \w+ \ ? \( .* \) \s* \{ )");
    gaps.emplace("c#", R"( ^ [\ \t]* \# | \b (?: extension | scoped | allows | field ) \b )");
    // A bare `&` in JSX text, and TypeScript's newer forms.
    gaps.emplace("js", R"( > [^<>{}]* & | & [^<>{}]* < | \b export \ type \ \* | [<,] \ ? (?: in | out | const ) \ \w
                         | \b (?: accessor | using ) \ \w | \b import \( | \b (?: with | assert ) \ \{ \ ? type )");
    // Defaults of type parameters, starred subscripts, and template strings.
    gaps.emplace("python", R"( \b (?: type | def | class ) \ \w+ \[ [^(]* = | \[ \* | \b t["'] )");
    gaps.emplace(
        "rust",
        R"( \b (?: unsafe \ extern | safe \ (?: fn | static ) | macro_rules | raw | use< ) | \$ \w | \#\[ unsafe )");
    gaps.emplace("shell", R"( <> | \d \# | \$\{ [^}]* [^\w}] | \(\( | << | [@?!+*]\( )");
    return gaps;
  }();
  const auto gaps = by_family.find(language.family);
  return gaps != by_family.end() && gaps->second.is_in(lines);
}
}  // namespace context_builder
