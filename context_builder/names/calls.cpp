#include "context_builder/names/calls.h"

#include "context_builder/names/declarations.h"
#include "context_builder/text/regex.h"
#include "languages/mask.h"

namespace context_builder::names {
std::optional<ByteRange> arguments_after(const Blocks& blocks, std::size_t name_end) {
  const std::size_t opener = blocks.between(0, support::line_end(blocks.mask, name_end)).find('(', name_end);
  if (opener == std::string_view::npos) return std::nullopt;
  const std::string_view name = word_before_bracket(blocks, opener);
  return blocks.offset_of(name) + name.size() == name_end ? blocks.brackets_around(opener + 1) : std::nullopt;
}

std::vector<ByteRange> items_in(const Blocks& blocks, ByteRange list) {
  std::vector<ByteRange> items;
  int depth = 0;
  std::size_t start = list.begin + 1;
  for (std::size_t at = start; at <= list.end && at < blocks.mask.size(); ++at) {
    const char sign = blocks.mask[at];
    if (at < list.end && (sign != ',' || depth > 0)) {
      const bool is_angle = !languages::is_one_of(blocks.mask[at - 1], " -=");
      depth += languages::is_opener(sign) || (sign == '<' && is_angle) ? 1 : 0;
      depth -= depth > 0 && (languages::is_closer(sign) || (sign == '>' && is_angle)) ? 1 : 0;
      continue;
    }
    const std::size_t begin = blocks.offset_of(blocks.token_from(start));
    const std::string_view item = languages::without_last_comment(blocks.between(begin, at));
    const bool is_receiver =
        start == list.begin + 1 && (support::is_listed(item, "self cls &self void") || item.ends_with("mut self"));
    if (!is_receiver && !item.empty() && !support::is_listed(item, "* /"))
      items.push_back({begin, begin + item.size()});
    start = at + 1;
  }
  return items;
}

Arity arity_of(const Blocks& blocks, ByteRange list) {
  static const Regex with_default(R"( \A [^(\[{=]* (?: \[ .* \] [^=]* )? (?: = (?! [=>] ) | \?: ) )");
  Arity arity;
  for (const ByteRange range : items_in(blocks, list)) {
    const std::string_view item = range.of(blocks.mask);
    if ((item.front() == '*' && blocks.language.family == "python") || item.find("...") != std::string_view::npos) {
      arity.is_open = true;
    } else {
      ++arity.all;
      arity.required += with_default.is_in(item) ? 0 : 1;
    }
  }
  return arity;
}
}  // namespace context_builder::names
