#include "context_builder/names/calls.h"

#include "context_builder/names/declarations.h"
#include "languages/mask.h"

namespace context_builder::names {
std::optional<ByteRange> arguments_after(const Blocks& blocks, std::size_t name_end) {
  const std::size_t opener = blocks.between(0, support::line_end(blocks.mask, name_end)).find('(', name_end);
  if (opener == std::string_view::npos) return std::nullopt;
  const std::string_view name = word_before_bracket(blocks, opener);
  return blocks.offset_of(name) + name.size() == name_end ? blocks.brackets_around(opener + 1) : std::nullopt;
}

Arity arity_of(const Blocks& blocks, ByteRange list) {
  Arity arity;
  int depth = 0;
  std::size_t start = list.begin + 1;
  bool is_optional = false;
  for (std::size_t at = start; at <= list.end && at < blocks.mask.size(); ++at) {
    const char sign = blocks.mask[at];
    if (at < list.end && (sign != ',' || depth > 0)) {
      const bool is_angle = !languages::is_one_of(blocks.mask[at - 1], " -=");
      depth += languages::is_opener(sign) || (sign == '<' && is_angle) ? 1 : 0;
      depth -= depth > 0 && (languages::is_closer(sign) || (sign == '>' && is_angle)) ? 1 : 0;
      is_optional |= depth == 0 && ((sign == '=' && blocks.between(at + 1, at + 2) != ">") || sign == '?');
      continue;
    }
    const std::string_view item = trim(languages::without_last_comment(blocks.between(start, at)));
    const bool is_receiver =
        start == list.begin + 1 && (support::is_listed(item, "self cls &self void") || item.ends_with("mut self"));
    const bool is_starred = item.size() > 1 && item.front() == '*' && blocks.language.family == "python";
    if (is_starred || item.find("...") != std::string_view::npos) {
      arity.is_open = true;
    } else if (!is_receiver && !item.empty() && !support::is_listed(item, "* /")) {
      ++arity.all;
      arity.required += is_optional ? 0 : 1;
    }
    start = at + 1;
    is_optional = false;
  }
  return arity;
}
}  // namespace context_builder::names
