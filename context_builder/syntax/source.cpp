// Chooses between the parser and plain lines for a file's outline.
#include "context_builder/syntax/source.h"

#include <spdlog/spdlog.h>

#include "context_builder/syntax/parse.h"
#include "context_builder/syntax/skim.h"

namespace context_builder {
Source::Source(std::filesystem::path source_file, std::string prompt_path, SharedText source_text,
               std::size_t parsed_bytes)
    : file(std::move(source_file)),
      path(std::move(prompt_path)),
      text(std::move(source_text)),
      lines(*text),
      language(language_of(file)),
      fingerprint(context_builder::fingerprint(*text)),
      parsed_bytes_(parsed_bytes) {}

const Outline& Source::outline() const {
  std::call_once(outlined_, [this] {
    outline_ = make_outline();
    has_outline_ = true;
  });
  return outline_;
}

Outline Source::make_outline() const {
  if (language == nullptr) return is_prose_or_data(file) ? Outline{} : outline_by_lines(lines);
  const bool is_long = text->size() > parsed_bytes_;
  const std::string_view parsed(text->data(),
                                is_long ? lines.start_of(lines.line_at(parsed_bytes_ / 4)) : text->size());
  std::optional<Outline> outline = parse_outline(*language, parsed, lines, parse_time_limit(parsed.size()));
  if (!outline) {
    spdlog::info("{} took too long to parse, so it is read by lines", path);
    return outline_by_lines(lines);
  }
  if (is_long) outline->definitions = outline_by_lines(lines).definitions;
  return std::move(*outline);
}

const Definition* Source::enclosing(std::uint32_t line, Kind kind) const {
  const Definition* innermost = nullptr;
  for (const Definition& definition : outline().definitions) {
    if (definition.whole.first > line) break;
    if (definition.kind == kind && definition.whole.contains(line)) innermost = &definition;
  }
  return innermost;
}
}  // namespace context_builder
