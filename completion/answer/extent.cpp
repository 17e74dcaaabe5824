// Where a suggestion ends: with the line or the block, and before it echoes the file or itself.
#include "completion/answer/extent.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "completion/text.h"

namespace completion {
namespace {
struct Line {
  std::string_view text;
  std::size_t start;
};

// The index of the first line of a run at the end that repeats the run just before it.
std::optional<std::size_t> start_of_repeat(std::span<const Line> lines) {
  for (std::size_t period = 1; 2 * period <= lines.size(); ++period) {
    const auto last_two = lines.last(2 * period);
    if (std::ranges::equal(last_two.first(period), last_two.last(period), {}, &Line::text, &Line::text)) {
      return lines.size() - period;
    }
  }
  return std::nullopt;
}

bool starts_empty_block(const Surroundings& around) {
  const std::size_t depth = around.typed.size();
  return is_blank(around.typed) && opens_block(around.line_above) && indentation(around.line_above).size() < depth &&
         indentation(around.line_below).size() < depth;
}

bool closes_block(std::string_view line) {
  line = trim(line);
  return line == "end" || line.find_first_of(")]}") == 0;
}

std::optional<std::size_t> end_of_block(std::string_view text, std::string_view first_line, const Surroundings& around,
                                        bool takes_siblings) {
  const std::size_t depth = indentation(first_line).size();
  std::vector<Line> lines{{trim_end(first_line), 0}};
  for (std::size_t start = lines_down(text, 0, 1); start < text.size(); start = lines_down(text, start, 1)) {
    const std::size_t end = line_end(text, start);
    const std::string_view line = trim_end(text.substr(start, end - start));
    if (line.empty()) continue;
    const std::size_t indent = indentation(line).size();
    const bool closes = indent == depth && lines.size() > 1 && closes_block(line);
    if (indent < depth || (indent == depth && !takes_siblings && !closes)) return start;
    if (end == text.size()) break;
    if (line == around.line_below) return start;
    if (closes && !takes_siblings && !opens_block(line)) return end;
    lines.push_back({line, start});
    if (const auto repeat = start_of_repeat(lines)) return lines[*repeat].start;
  }
  return std::nullopt;
}
}  // namespace

std::optional<std::size_t> find_end(std::string_view text, const Surroundings& around, Multiline multiline) {
  const std::size_t first_end = line_end(text, 0);
  if (first_end == text.size()) return std::nullopt;
  const std::string first_line = std::string(around.typed).append(text.substr(0, first_end));
  if (is_blank(around.typed) && !is_blank(first_line) && trim_end(first_line) == around.line_below) return 0;
  if (multiline == Multiline::never || !around.ends_line()) return first_end;

  const bool takes_siblings = multiline == Multiline::always || starts_empty_block(around);
  if (!takes_siblings && !opens_block(first_line)) return first_end;
  return end_of_block(text, first_line, around, takes_siblings);
}

std::size_t end_before_loop(std::string_view line) {
  constexpr std::size_t least_repeats = 4;
  constexpr std::size_t least_bytes = 32;
  for (std::size_t period = 1; period * least_repeats <= line.size(); ++period) {
    std::size_t start = line.size() - period;
    while (start > 0 && line[start - 1] == line[start - 1 + period]) --start;
    if (line.size() - start >= std::max(least_bytes, period * least_repeats)) {
      return character_start(line, start + period);
    }
  }
  return line.size();
}
}  // namespace completion
