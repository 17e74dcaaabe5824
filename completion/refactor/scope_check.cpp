// Holds "Document" and "Add types" to their word: without comments and types, the two versions must be the same.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "completion/refactor/checks.h"
#include "support/text/ascii.h"

namespace completion {
namespace {
struct CodeToken {
  std::string_view text;
  std::uint8_t blocks = 0;
  const Row* row = nullptr;

  bool operator==(const CodeToken& other) const { return text == other.text && blocks == other.blocks; }
};

struct SortedTokens {
  std::vector<CodeToken> fixed;    // These must stay exactly.
  std::vector<CodeToken> types;    // These may gain more.
  std::vector<CodeToken> imports;  // These may also change places.
};

bool is_in_string(const SourceToken& token) { return token.role.kind == context_builder::ByteRole::Kind::string; }

// It leaves out what a formatter may change: a comma before a closing bracket, JavaScript's semicolons, and the kind of
// quotes where that means nothing. `pass` may give way to a docstring.
SortedTokens sort_tokens(const Version& version, Scope scope) {
  const Source& source = version.source;
  SortedTokens sorted;
  for (const Row& row : version.rows) {
    if (row.is_comment || (source.has(languages::Language::indented_blocks) && row.spelling == "pass")) continue;
    for (const SourceToken& token : row.tokens) {
      CodeToken code{token.text, token.role.blocks, &row};
      if (token.is_mark("'") && source.has(languages::Language::either_quote)) code.text = "\"";
      const SourceToken* previous = &token != row.tokens.data() ? &token - 1 : nullptr;
      if (previous != nullptr && !token.role.is_typing && is_in_string(*previous) && is_in_string(token) &&
          previous->text.end() != token.text.begin())
        sorted.fixed.push_back({{previous->text.end(), token.text.begin()}, code.blocks, &row});
      std::vector<CodeToken>& fixed = sorted.fixed;
      if (token.is_code_mark(")]}") && !fixed.empty() && fixed.back().text == "," && fixed.back().row != &row)
        fixed.pop_back();
      if (source.has(languages::Language::optional_semicolons) && token.is_code_mark(";")) continue;
      const bool is_free = scope == Scope::types && (token.role.is_import || token.role.is_typing);
      if (is_free && token.kind == SourceToken::Kind::mark) continue;
      (!is_free ? fixed : token.role.is_import ? sorted.imports : sorted.types).push_back(code);
    }
  }
  return sorted;
}

// The first of `part` that is not found in `whole`, in order.
const CodeToken* first_missing(const std::vector<CodeToken>& part, const std::vector<CodeToken>& whole) {
  auto next = part.begin();
  for (const CodeToken& token : whole) next += next != part.end() && *next == token ? 1 : 0;
  return next != part.end() ? &*next : nullptr;
}
}  // namespace

Findings check_scope(const Version& before, const Version& after, const std::vector<RowExchange>& exchanges,
                     Scope scope) {
  Findings findings;
  if (scope == Scope::anything) return findings;
  const auto refuse = [&](const Row& row, const char* text) {
    findings.refuse(
        fmt::format("the model changed more than the {}, at line {} of the {} text: {}",
                    scope == Scope::types ? "types" : "documentation", row.line + 1, text, quoted_code(row.spelling)),
        "try again on one function, or with a larger model");
  };
  const SortedTokens old_tokens = sort_tokens(before, scope);
  const SortedTokens new_tokens = sort_tokens(after, scope);
  if (const CodeToken* changed = first_missing(old_tokens.fixed, new_tokens.fixed)) refuse(*changed->row, "old");
  if (const CodeToken* added = first_missing(new_tokens.fixed, old_tokens.fixed)) {
    if (before.source.has_exact_grammar()) refuse(*added->row, "new");
    // Without a grammar, not every form of documentation is known.
    findings.ask(fmt::format("Line {} of the new text may be more than documentation: {}.", added->row->line + 1,
                             quoted_code(added->row->spelling)));
  }
  std::set<std::string_view> imported;
  for (const CodeToken& token : new_tokens.imports) imported.insert(token.text);
  for (const CodeToken& token : old_tokens.imports) {
    if (!imported.contains(token.text)) refuse(*token.row, "old");
  }
  if (const CodeToken* changed = first_missing(old_tokens.types, new_tokens.types)) {
    findings.ask(fmt::format("A type that line {} had already is changed: {}.", changed->row->line + 1,
                             quoted_code(changed->row->spelling)));
  }

  // A comment may give way to a better one or to a type, about which the user is asked. It may not simply go.
  for (const RowExchange& exchange : exchanges) {
    for (const auto& [index, part] : exchange.lost) {
      const Row& row = before.rows[index];
      const auto takes_its_place = [&](std::size_t fresh) { return after.rows[fresh].is_comment == row.is_comment; };
      if (!part && !row.spelling.starts_with("# type:") && std::ranges::none_of(exchange.fresh, takes_its_place))
        refuse(row, "old");
    }
  }
  return findings;
}
}  // namespace completion
