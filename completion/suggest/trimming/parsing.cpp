#include "completion/suggest/trimming/parsing.h"

#include <ranges>
#include <string>

#include "completion/suggest/trimming/surroundings.h"
#include "completion/text.h"
#include "context_builder/syntax/statement.h"

namespace completion::trimming {
namespace {
constexpr std::size_t max_parsed_bytes = 8192;

// The parser is given closers for the brackets of the context, so that it has nothing else to recover from.
std::optional<bool> parse_closed(const Language& language, std::string_view text, std::string_view mask,
                                 std::size_t begin, std::size_t end) {
  if (language.grammar.load == nullptr || text.size() > max_parsed_bytes) return std::nullopt;
  const std::string_view tag = language.grammar.opening_tag;
  std::string source(text.find(tag.substr(0, 2)) == none ? tag : "");
  const std::size_t shift = source.size();
  source.append(text) += '\n';
  Brackets brackets(mask, 0);
  for (const std::size_t opener : brackets.open_at(text.size()) | std::views::reverse)
    source += closer_of(mask[opener]);
  source += '\n';
  return context_builder::is_whole(language, source, begin + shift, end == none ? source.size() : end + shift);
}
}  // namespace

std::optional<bool> parses_whole(const Language& language, std::string_view text, std::string_view mask,
                                 std::size_t begin, std::size_t end) {
  if (!language.has(Language::fences)) return parse_closed(language, text.substr(0, end), mask, begin, end);
  // Out of its list, an indented fence would not be one.
  std::string lines;
  for (const std::string_view line : support::split(text.substr(begin, end - begin), '\n'))
    (lines += trim(line)) += '\n';
  return parse_closed(language, lines, std::string(lines.size(), ' '), 0, none);
}

std::optional<bool> parses_with(const Surroundings& around, std::string_view inserted) {
  // Up to the end of the statement that the cursor's line begins, going by the indentation.
  const std::string_view after = around.after;
  std::size_t end = lines_down(after, 0, 1);
  while (end < after.size() && around.style.width(after.substr(end)) > around.style.width(around.typed))
    end = lines_down(after, end, 1);
  if (closes_block(*around.language, trim(after.substr(end))) && !is_closer(trim(after.substr(end)).front()) &&
      around.style.width(after.substr(end)) == around.style.width(around.typed))
    end = lines_down(after, end, 1);
  const Joined joined(around, std::string(inserted).append(after.substr(0, end)));
  return parse_closed(*around.language, joined.text, joined.mask, line_start(joined.mask, joined.cursor), none);
}
}  // namespace completion::trimming
