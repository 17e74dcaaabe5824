// Notices a renaming or a removal that was left half done.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "completion/refactor/checks.h"
#include "completion/text.h"

namespace completion {
namespace {
struct Variables {
  std::set<std::string_view> given;                // Parameters, and names that stand before a `=` or an `in`.
  std::map<std::string_view, std::uint32_t> read;  // With the first line that does.
};

// `generous` takes whatever may give a name its value, and otherwise only what surely does.
Variables variables_of(const Version& version, const context_builder::Definition& function, bool generous) {
  Variables variables;
  for (const Row& row : version.rows_in(function.whole)) {
    for (std::size_t at = 0; at < row.tokens.size() && !row.is_comment; ++at) {
      const SourceToken& token = row.tokens[at];
      const bool is_member = at > 0 && row.tokens[at - 1].is_mark(".>:");
      if (token.kind != SourceToken::Kind::name || token.role.is_typing || is_member) continue;
      const std::string_view after = trim(std::string_view(token.text.end(), row.spelling.end()));
      const bool is_assigned =
          (after.starts_with('=') && !after.starts_with("==") && !after.starts_with("=>")) || after.starts_with(":=");
      const bool starts_statement = at == 0 || (at == 1 && row.tokens[0].kind != SourceToken::Kind::name);
      const bool may_bind = is_assigned || after.starts_with(':') || after.starts_with("=>") ||
                            after.starts_with("in ") || after.starts_with("of ") || after.starts_with(',') ||
                            after.starts_with(';') ||
                            (at > 0 && (row.tokens[at - 1].role.is_typing || row.tokens[at - 1].text == "as"));
      if (generous ? may_bind || function.signature.contains(row.line)
                   : is_assigned && starts_statement && !row.spelling.ends_with(','))
        variables.given.insert(token.text);
      if (!is_assigned) variables.read.emplace(token.text, row.line);
    }
  }
  return variables;
}
}  // namespace

Findings check_variables(const Version& before, const Version& after) {
  Findings findings;
  std::map<std::string, const context_builder::Definition*> old_functions;
  for (const context_builder::Definition& definition : before.source.outline().definitions) {
    if (definition.kind == context_builder::Kind::function)
      old_functions.emplace(identity(before.source, definition), &definition);
  }
  for (const context_builder::Definition& function : after.source.outline().definitions) {
    const auto old = old_functions.find(identity(after.source, function));
    if (old == old_functions.end() || before.source.lines[old->second->whole] == after.source.lines[function.whole])
      continue;
    const Variables now = variables_of(after, function, true);
    for (const std::string_view name : variables_of(before, *old->second, false).given) {
      const auto use = now.read.find(name);
      if (use == now.read.end() || now.given.contains(name)) continue;
      const auto names_it_elsewhere = [&](const Row& row) {
        return !function.whole.contains(row.line) && !row.is_comment &&
               std::ranges::count(row.tokens, name, &SourceToken::text) > 0;
      };
      if (std::ranges::any_of(after.rows, names_it_elsewhere)) continue;
      findings.ask(fmt::format("`{}` is no longer given a value, but line {} of the new text still uses it.", name,
                               use->second + 1));
    }
  }
  return findings;
}
}  // namespace completion
