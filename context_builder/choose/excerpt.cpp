// Cuts files at the boundaries of their definitions.
#include "context_builder/choose/excerpt.h"

namespace context_builder {
namespace {
constexpr std::string_view ellipsis = " ...";
constexpr std::string_view braced_ellipsis = " ... }";
constexpr std::string_view cut_mark = "...";

bool is_closer(std::string_view line) { return trim(line).starts_with('}') || trim(line) == "end"; }

// Whether the line opens a block that goes on past it.
std::string_view ellipsis_after(std::string_view line) {
  if (line.ends_with('{')) return braced_ellipsis;
  return line.ends_with(':') ? ellipsis : "";
}

// A React component says what it takes only by naming a type.
void add_props(const Source& source, const Definition& component, std::vector<LineRange>& ranges) {
  constexpr std::uint32_t longest_props = 32;
  if (!source.has(languages::Language::jsx) || !is_capital(component.name.spelling.front())) return;
  for_each_word(source.lines[component.signature], [&](std::string_view word) {
    if (!word.ends_with("Props")) return;
    for (const Definition& type : source.outline().definitions) {
      if (type.name.spelling == word && type.whole.last - type.whole.first < longest_props)
        ranges.push_back(type.whole);
    }
  });
}
}  // namespace

std::vector<LineRange> lines_for(const Source& source, const Definition& definition, bool with_body) {
  std::vector<LineRange> ranges{with_body ? definition.whole : definition.signature};
  if (definition.kind == Kind::function) add_props(source, definition, ranges);
  for (auto index = definition.parent; index; index = source.outline().definitions[*index].parent) {
    const Definition& holder = source.outline().definitions[*index];
    ranges.push_back(holder.signature);
    if (!is_closer(source.lines[holder.whole.last])) continue;
    ranges.push_back({holder.whole.last, holder.whole.last});
    const std::uint32_t below = holder.signature.last + 1;
    if (below < holder.whole.last && trim(source.lines[below]) == "{") ranges.push_back({below, below});
  }
  return ranges;
}

std::string render(const Source& source, const std::set<std::uint32_t>& lines) {
  std::set<std::uint32_t> bodiless;
  std::set<std::uint32_t> cut;  // Lines of a function, or of a definition without members, are left out after these.
  const std::vector<Definition>& definitions = source.outline().definitions;
  for (std::uint32_t index = 0; index < definitions.size(); ++index) {
    const auto& [name, kind, signature, whole, parent] = definitions[index];
    const bool has_members = index + 1 < definitions.size() && definitions[index + 1].parent == index;
    for (auto line = lines.lower_bound(signature.last); line != lines.end() && *line < whole.last; ++line) {
      if (lines.contains(*line + 1)) continue;
      const bool is_last = std::next(line) == lines.end() || *std::next(line) > whole.last;
      if (*line == signature.last && is_last) {
        // A function's signature is plainly just that.
        const bool needs_mark = kind != Kind::function && !has_members && ellipsis_after(source.lines[*line]).empty();
        (needs_mark ? cut : bodiless).insert(*line);
      } else if (!has_members) {
        cut.insert(*line);
      }
    }
  }
  std::string text;
  for (const std::uint32_t line : lines) {
    text += source.lines[line];
    if (bodiless.contains(line)) text += ellipsis_after(source.lines[line]);
    text += '\n';
    if (cut.contains(line)) text.append(indentation(source.lines[line + 1])).append(cut_mark) += '\n';
  }
  return text;
}

std::string_view without_ellipsis(std::string_view line) {
  if (trim(line) == cut_mark) return "";
  for (const std::string_view mark : {ellipsis, braced_ellipsis}) {
    if (line.ends_with(mark)) return line.substr(0, line.size() - mark.size());
  }
  return line;
}
}  // namespace context_builder
