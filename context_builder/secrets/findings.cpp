#include "context_builder/secrets/findings.h"

#include <algorithm>

#include "context_builder/text/regex.h"
#include "support/text/ascii.h"

namespace context_builder {
bool looks_random(std::string_view value) {
  using support::is_capital, support::is_digit, support::is_small_letter;
  constexpr std::size_t least_bytes = 12;
  std::size_t changes = 0;
  for (std::size_t at = 1; at < value.size(); ++at) {
    const char left = value[at - 1];
    const char right = value[at];
    const bool both_count = support::is_word_byte(left) && support::is_word_byte(right) && left != '_' && right != '_';
    changes += both_count && (is_digit(left) != is_digit(right) || (is_small_letter(left) && is_capital(right)));
  }
  // Random text in hex or base 64 changes at nearly every second byte, and camelCase at every sixth.
  const std::size_t bytes_per_change = std::ranges::any_of(value, is_digit) ? 7 : 4;
  return value.size() >= least_bytes && changes >= 3 && changes * bytes_per_change >= value.size();
}

bool is_reference(std::string_view value) {
  static const Regex reference(R"( \A (?: \\? \$ (?: [{(] | [A-Z_][A-Z0-9_]* \z | [a-z_][A-Za-z_]* \z | \d \z )
                                        | \{\{ | \{% | [\#%]? \{ [^{}]* \} \z | < .* > \z | % (?: \( \w+ \) )? [sv] \z
                                        | % [\w():]+ % \z | @ [\w.]+ @ \z | MASKED_ (?: \d+ _ )? SECRET \z | [*x.\ ]+ \z ) )");
  return reference.is_in(value);
}

std::vector<std::string_view> lines_nested_under(std::string_view text, std::size_t position) {
  const std::size_t own_start = text.substr(0, position).rfind('\n') + 1;
  const std::size_t depth = text.find_first_not_of(" \t-", own_start) - own_start;
  std::vector<std::string_view> lines;
  for (std::size_t end = text.find('\n', position); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    const std::string_view line = text.substr(end + 1, text.find('\n', end + 1) - end - 1);
    if (support::is_blank(line)) continue;
    if (support::indentation(line).size() <= depth) break;
    lines.push_back(support::trim(line));
  }
  return lines;
}
}  // namespace context_builder
