// A body is the run of deeper lines under a function's header, so any language with indented bodies will do.
#include "completion/quality/bodies.h"

#include <algorithm>
#include <array>
#include <optional>
#include <random>

#include "completion/text.h"
#include "context_builder/quality/corpus.h"
#include "languages/lexer.h"

namespace completion::quality {
namespace {
constexpr std::size_t fewest_body_lines = 3;
constexpr std::size_t most_body_lines = 10;

struct BodyRange {
  const context_builder::Source* source;
  std::size_t begin;
  std::size_t end;
};

bool is_product_code(std::string_view path) {
  return std::ranges::none_of(std::array{"test", "example", "doc/", "docs/", "website"},
                              [&](const char* mark) { return path.find(mark) != std::string_view::npos; });
}

std::optional<BodyRange> body_of(const context_builder::Source& source, std::string_view mask,
                                 const context_builder::Definition& function) {
  const std::size_t depth = indentation(source.lines[function.name.line]).size();
  const auto line_at = [&](std::size_t start) { return mask.substr(start, line_end(mask, start) - start); };
  std::size_t start = lines_down(mask, source.lines.start_of(function.signature.last), 1);
  if (trim(line_at(start)) == "{") start = lines_down(mask, start, 1);
  if (trim(line_at(start)).starts_with(languages::string_start)) start = lines_down(mask, start, 1);

  std::size_t end = start;
  for (std::size_t at = start; at < mask.size(); at = lines_down(mask, at, 1)) {
    if (is_blank(line_at(at))) continue;
    if (indentation(line_at(at)).size() <= depth) break;
    end = at + trim_end(line_at(at)).size();
  }
  if (end == start || source.lines.line_at(end) > function.whole.last) return std::nullopt;
  const std::size_t begin = mask.find_first_not_of(" \t\n", start);
  const std::size_t lines = source.lines.line_at(end) - source.lines.line_at(begin) + 1;
  const bool has_comment = mask.substr(begin, end - begin).find(languages::comment_body) != languages::none;
  if (lines < fewest_body_lines || lines > most_body_lines || has_comment) return std::nullopt;
  return BodyRange{&source, begin, end};
}
}  // namespace

std::vector<Body> choose_bodies(const context_builder::WorkspaceOptions& workspace, std::size_t count,
                                std::uint64_t seed) {
  const std::vector<context_builder::SharedSource> sources = context_builder::read_corpus(workspace);
  std::vector<BodyRange> ranges;
  for (const context_builder::SharedSource& source : sources) {
    if (!is_product_code(source->path) || source->has(languages::Language::tab_recipes)) continue;
    const std::string mask = languages::code_mask(languages::identify("", source->file), *source->text);
    for (const context_builder::Definition& definition : source->outline().definitions) {
      if (definition.kind != context_builder::Kind::function) continue;
      if (const std::optional<BodyRange> range = body_of(*source, mask, definition)) ranges.push_back(*range);
    }
  }

  // Fisher and Yates, written out: std::shuffle may differ between standard libraries.
  std::mt19937_64 random(seed);
  std::vector<Body> bodies;
  for (; !ranges.empty() && bodies.size() < count; ranges.pop_back()) {
    std::swap(ranges.back(), ranges[random() % ranges.size()]);
    const auto& [source, begin, end] = ranges.back();
    const std::string& text = *source->text;
    bodies.push_back(
        {source->file, source->path, text.substr(0, begin), text.substr(begin, end - begin), text.substr(end)});
  }
  return bodies;
}
}  // namespace completion::quality
