// Cuts lie before and after definitions, and at the blank lines between them.
#include "completion/refactor/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "completion/text.h"
#include "support/error.h"

namespace completion {
namespace {
// The lines before which the text may be cut, and how many types lie around each.
std::map<std::uint32_t, std::size_t> cuts_of(const Source& source) {
  const std::uint32_t count = source.lines.count();
  std::vector<std::size_t> depth(count + 1);
  std::vector<bool> is_checkpoint(count + 1);
  std::vector<bool> is_solid(count + 1);
  for (const context_builder::Definition& definition : source.outline().definitions) {
    const std::uint32_t first = with_preamble(source, definition.whole.first);
    is_checkpoint[first] = is_checkpoint[definition.whole.last + 1] = true;
    for (std::uint32_t line = first + 1; line <= definition.whole.last; ++line) {
      ++depth[line];
      if (definition.kind != context_builder::Kind::type || line <= definition.signature.last + 1)
        is_solid[line] = true;
    }
  }
  std::map<std::uint32_t, std::size_t> cuts;
  for (std::uint32_t line = 1; line < count; ++line) {
    if (is_solid[line] || (!is_checkpoint[line] && !is_blank(source.lines[line - 1]))) continue;
    const bool is_nested = !indentation(source.lines[line]).empty() && !is_blank(source.lines[line]);
    cuts[line] = std::max<std::size_t>(depth[line], is_nested ? 1 : 0);
  }
  return cuts;
}
}  // namespace

std::vector<ByteRange> syntax_units(const Source& source, ByteRange range, const context_builder::Budget& budget) {
  struct Cut {
    std::size_t offset;
    std::size_t depth;
    std::size_t tokens_before;
  };
  std::vector<Cut> cuts{{range.begin, 0, 0}};
  const auto add = [&](std::size_t offset, std::size_t depth) {
    const std::size_t tokens = budget.count(ByteRange{cuts.back().offset, offset}.of(*source.text));
    cuts.push_back({offset, depth, cuts.back().tokens_before + tokens});
  };
  for (const auto& [line, depth] : cuts_of(source)) {
    const std::size_t offset = source.lines.start_of(line);
    if (range.begin < offset && offset < range.end) add(offset, depth);
  }
  add(range.end, 0);

  std::vector<ByteRange> units;
  for (auto from = cuts.begin(); from + 1 != cuts.end();) {
    auto to = from + 1;
    const auto fits = [&](auto cut) { return cut->tokens_before - from->tokens_before <= budget.tokens; };
    if (!fits(to)) {
      const LineRange lines = lines_of(source, {from->offset, to->offset});
      throw support::Error(
          fmt::format("lines {} to {} are too large to refactor: they are one unit of {} tokens, and the context has "
                      "room for {}",
                      lines.first + 1, lines.last + 1, to->tokens_before - from->tokens_before, budget.tokens),
          "select fewer lines, or raise chat.context_tokens");
    }
    for (auto next = to; next != cuts.end() && fits(next); ++next) {
      if (next->depth <= to->depth) to = next;
    }
    const ByteRange unit = whole_lines(*source.text, {from->offset, to->offset});
    if (unit.begin < unit.end) units.push_back(unit);
    from = to;
  }
  return units;
}

ByteRange with_surroundings(const Source& source, ByteRange range, const context_builder::Budget& budget) {
  LineRange lines = lines_of(source, range);
  std::size_t left = budget.tokens;
  const auto affords = [&](std::uint32_t line) {
    const std::size_t tokens = budget.count(source.lines[LineRange{line, line}]);
    if (tokens > left) return false;
    left -= tokens;
    return true;
  };
  for (bool up = true, down = true; up || down;) {
    up = up && lines.first > 0 && affords(lines.first - 1);
    down = down && lines.last + 1 < source.lines.count() && affords(lines.last + 1);
    lines = {lines.first - (up ? 1 : 0), lines.last + (down ? 1 : 0)};
  }
  return bytes_of(source, lines);
}
}  // namespace completion
