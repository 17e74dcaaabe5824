// Chooses between the parser and plain lines for a file's outline.
#include "context_builder/syntax/source.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "context_builder/size_limits.h"
#include "context_builder/syntax/parse.h"
#include "context_builder/syntax/skim.h"

namespace context_builder {
namespace {
// A component is named by its file, and what it takes is its signature.
void define_component(Outline& outline, const std::filesystem::path& file) {
  const std::string_view name = component_name(file.native());
  std::vector<Definition>& definitions = outline.definitions;
  for (const Definition& definition : definitions) {
    if (definition.kind == Kind::type && definition.name.spelling.ends_with("Props"))
      outline.props.push_back(definition.whole);
  }
  for (const LineRange lines : outline.props) {
    const auto later =
        std::ranges::find_if(definitions, [&](const auto& each) { return each.whole.first >= lines.first; });
    for (Definition& each : definitions) {
      if (each.parent && std::cmp_greater_equal(*each.parent, later - definitions.begin())) ++*each.parent;
    }
    definitions.insert(later, {{name, word_of(name), lines.first}, Kind::function, lines, lines});
  }
}
}  // namespace

std::string_view component_name(std::string_view file) {
  const languages::Language* language = languages::with_grammar(file);
  if (language == nullptr || !language->has(languages::Language::markup)) return {};
  file.remove_prefix(file.rfind('/') + 1);
  return file.substr(0, file.find('.'));
}

Source::Source(std::filesystem::path source_file, std::string prompt_path, SharedText source_text,
               std::size_t parsed_bytes)
    : file(std::move(source_file)),
      path(std::move(prompt_path)),
      text(std::move(source_text)),
      lines(*text),
      language(languages::with_grammar(file.native())),
      fingerprint(context_builder::fingerprint(*text)),
      parsed_bytes_(parsed_bytes) {}

const Outline& Source::outline() const {
  std::call_once(outlined_, [this] {
    outline_ = make_outline();
    if (has(languages::Language::markup)) define_component(outline_, file);
    has_outline_ = true;
  });
  return outline_;
}

Outline Source::make_outline() const {
  if (language == nullptr) return languages::is_prose_or_data(file) ? Outline{} : outline_by_lines(lines);
  if (text->size() <= parsed_bytes_) {
    if (auto outline = parse_outline(*language, *text, lines, parse_time_limit(text->size())))
      return std::move(*outline);
    spdlog::info("{} took too long to parse, so it is read by lines", path);
  }

  // Imports stand before the first function or type.
  Outline outline = outline_by_lines(lines);
  std::uint32_t end = lines.line_at(std::min(parsed_bytes_, limits::parsed_in_request_bytes));
  const auto first =
      std::ranges::find_if(outline.definitions, [](const auto& each) { return each.kind != Kind::value; });
  if (first != outline.definitions.end()) end = std::min(end, first->whole.first);
  if (end == 0) return outline;
  const std::string_view start = lines[LineRange{0, end - 1}];
  if (auto parsed = parse_outline(*language, start, lines, parse_time_limit(start.size()))) {
    outline.imports = std::move(parsed->imports);
    outline.references.insert(outline.references.end(), parsed->references.begin(), parsed->references.end());
  }
  return outline;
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
