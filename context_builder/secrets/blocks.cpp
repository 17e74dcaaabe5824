// Secrets of many lines. Each line is a value of its own, so that masking changes no line's number.
#include <algorithm>
#include <utility>

#include "context_builder/secrets/findings.h"
#include "context_builder/text/regex.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
// A key may be spread over string literals, and its end may be missing. It lasts while long runs of base 64 keep
// coming.
void find_private_keys(std::string_view text, Findings& findings) {
  constexpr std::size_t long_run = 32;
  constexpr std::size_t widest_gap = 200;
  static const Regex opening(R"( PRIVATE \ KEY (?: \ BLOCK )? \ ? -{4,} | Private-Lines: )");
  static const Regex run_or_end(R"( -{4,} \ ? END | Private-MAC | \\[nr] | [A-Za-z0-9+/=]{2,}+ )");
  std::size_t searched = 0;
  opening.for_each(text, [&](const Regex::Match& header) {
    const std::string_view before = text.substr(0, start_in(text, header.whole));
    if (before.substr(before.size() - std::min<std::size_t>(before.size(), 20)).find("END ") != before.npos) return;
    findings.has_block = true;
    std::size_t last_long = end_in(text, header.whole);
    if (last_long < searched) return;
    bool has_begun = false;
    for (auto run = run_or_end.find(text, last_long); run; run = run_or_end.find(text, end_in(text, run->whole))) {
      const std::size_t start = start_in(text, run->whole);
      if (run->whole.starts_with('\\')) continue;
      if (run->whole.find('-') != std::string_view::npos || start > last_long + widest_gap) break;
      // The last line of a key is short.
      const bool follows_key = std::exchange(has_begun, run->whole.size() >= long_run);
      if (has_begun || follows_key) findings.values.push_back(run->whole);
      if (has_begun) searched = last_long = end_in(text, run->whole);
    }
  });
}

void add_entry_value(std::string_view entry, Findings& findings) {
  static const Regex keyed(R"( \A ["']? [\w.-]+ ["']? : (?: \ + | \z ) )");
  const auto key = keyed.find(entry);
  std::string_view value = entry.substr(key ? key->whole.size() : 0);
  if (value.ends_with(',')) value.remove_suffix(1);
  if (value.size() > 1 && value.front() == value.back() && (value[0] == '"' || value[0] == '\''))
    value = value.substr(1, value.size() - 2);
  if (value.find_first_not_of("|>+-{}") != std::string_view::npos && !entry.starts_with('#') && !is_reference(value))
    findings.values.push_back(value);
}

void find_kubernetes_secrets(std::string_view text, Findings& findings) {
  static const Regex kind(R"( kind ["']? : [\ \t]* ["']? Secret \b )");
  static const Regex data(
      R"( (?: ^ | [{,] ) [\ \t]* ["']? (?: stringD | d ) ata ["']? : [\ \t]* (?: \{ ( [^{}\n]+ ) \} )? )");
  std::size_t end = 0;
  kind.for_each(text, [&](const Regex::Match& match) {
    findings.has_block = true;
    const std::size_t at = start_in(text, match.whole);
    if (at < end) return;
    const std::size_t start = text.rfind("\n---", at) + 1;
    end = std::min(text.find("\n---", at), text.size());
    const std::string_view document = text.substr(start, end - start);
    std::size_t covered = 0;
    data.for_each(document, [&](const Regex::Match& field) {
      if (field.group != field.whole) return findings.values.push_back(field.group);
      if (start_in(document, field.whole) < covered) return;
      for (const std::string_view entry : lines_nested_under(document, end_in(document, field.whole))) {
        add_entry_value(entry, findings);
        covered = end_in(document, entry);
      }
    });
  });
}
}  // namespace

void find_blocks(std::string_view text, Findings& findings) {
  find_private_keys(text, findings);
  find_kubernetes_secrets(text, findings);
}
}  // namespace context_builder
