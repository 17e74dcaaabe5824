// Takes one name out of an import, or the whole statement if it imports nothing else.
#include <algorithm>

#include "context_builder/names/imports.h"
#include "context_builder/text/regex.h"

namespace context_builder::names {
namespace {
using support::Edit;

Edit without_lines(std::string_view text, ByteRange range) {
  Edit edit{support::line_start(text, range.begin), support::lines_down(text, range.end, 1), ""};
  // It was a group of its own.
  const bool has_gap_above =
      edit.begin == 0 || text.substr(0, edit.begin).ends_with("\n\n") || text.substr(0, edit.begin).ends_with("(\n");
  if (has_gap_above && text.substr(edit.end).starts_with('\n')) ++edit.end;
  return edit;
}

std::optional<Edit> go_removal(const Blocks& blocks, ByteRange statement, std::string_view name) {
  static const Regex item(R"( ^ (?: import \ | \t ) ( \w+ (?= \ " ) | " [^"\n]+ (?= " ) ) )");
  std::optional<Edit> edit;
  item.for_each(statement.of(blocks.text), [&](const Regex::Match& found) {
    const std::size_t at = found.group.data() - blocks.text.data();
    if (found.group.substr(found.group.find_last_of("\"/") + 1) == name) edit = without_lines(blocks.text, {at, at});
  });
  return edit;
}

std::optional<Edit> removal(const Blocks& blocks, ByteRange statement, ByteRange name) {
  const std::string_view code = statement.of(blocks.mask);
  if (code.starts_with("export") || code.starts_with("pub")) return std::nullopt;
  if (code.find(',') == std::string_view::npos) return without_lines(blocks.text, statement);
  ByteRange item = name;
  const auto previous = [&] { return blocks.token_before(item.begin); };
  if (previous() == "as") item.begin = blocks.offset_of(blocks.token_before(blocks.offset_of(previous())));
  if (previous() == "type") item.begin = blocks.offset_of(previous());
  if (!support::is_listed(previous(), ", { ( import")) return std::nullopt;
  const std::string_view next = blocks.token_from(item.end);
  const bool has_comma = next == "," && blocks.offset_of(next) < statement.end;
  const std::string_view after = has_comma ? blocks.token_from(blocks.offset_of(next) + 1) : next;
  const bool is_last = !has_comma || support::is_listed(after, "} )");
  if (is_last && previous() != ",")
    return std::ranges::count(code, ',') == (has_comma ? 1 : 0) ? std::optional(without_lines(blocks.text, statement))
                                                                : std::nullopt;
  return is_last ? Edit{blocks.offset_of(previous()), item.end, ""} : Edit{item.begin, blocks.offset_of(after), ""};
}
}  // namespace

std::optional<Edit> import_removal(const Blocks& blocks, std::string_view name) {
  const std::vector<Occurrence> all = occurrences_of(blocks, std::array{name});
  for (const ByteRange statement : import_statements(blocks)) {
    if (auto edit = blocks.language.family == "go" ? go_removal(blocks, statement, name) : std::nullopt) return edit;
    for (const Occurrence& each : all) {
      if (each.declares && statement.begin <= each.range.begin && each.range.begin < statement.end)
        return removal(blocks, statement, each.range);
    }
  }
  return std::nullopt;
}
}  // namespace context_builder::names
