// Words each standard instruction, and gives it the lines that it needs.
#include "completion/refactor/actions.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/refactor/lines.h"
#include "completion/refactor/reply.h"
#include "completion/text.h"
#include "context_builder/secrets/masking.h"
#include "context_builder/size_limits.h"

namespace completion {
namespace {
using context_builder::Definition;

constexpr std::size_t most_fixes = 8;
constexpr std::uint32_t lines_around_a_fault = 5;

// The innermost one that holds all these lines, with its comments and decorators.
std::optional<ByteRange> definition_around(const Source& source, ByteRange range, bool functions_only) {
  const LineRange lines = lines_of(source, range);
  std::optional<ByteRange> found;
  for (const Definition& definition : source.outline().definitions) {
    if (definition.whole.first > lines.last) break;
    if (functions_only && definition.kind != context_builder::Kind::function) continue;
    const LineRange whole{with_preamble(source, definition.whole.first), definition.whole.last};
    if (whole.contains(lines.first) && whole.contains(lines.last)) found = bytes_of(source, whole);
  }
  return found;
}

constexpr const char* add_documentation =
    "Add a short documentation comment, in this language's usual style, to each definition. Change no code.";
constexpr const char* add_luacats = "Add LuaCATS type annotations in comments. Change nothing else.";
constexpr const char* add_jsdoc = "Add types in JSDoc comments. Change nothing else.";
constexpr const char* add_annotations =
    "Add the missing type annotations to parameters and results. Change nothing else.";

const char* types_instruction(languages::Types types) {
  using enum languages::Types;
  return types == luacats ? add_luacats : types == jsdoc ? add_jsdoc : add_annotations;
}

std::string shortened(std::string_view text, std::size_t most_bytes) {
  const std::string_view start = valid_utf8_prefix(text.substr(0, most_bytes));
  return std::string(start) + (start.size() < text.size() ? "…" : "");
}

std::string fenced(const std::string& code) { return fmt::format("{0}\n{1}\n{0}", fence_for(code), code); }

// `hidden` is the source with its secrets masked. A quotation is cut from that, since part of a secret is not
// recognised.
Action fix(const Source& source, const support::Lines& hidden, const Diagnostic& diagnostic, std::size_t index) {
  const std::string_view text = *source.text;
  const ByteRange at{std::min(diagnostic.range.begin, text.size()), std::min(diagnostic.range.end, text.size())};
  const LineRange lines = lines_of(source, at);
  const std::string_view message = trim(diagnostic.message);
  return {.kind = Action::Kind::fix,
          .title = "Fix: " + shortened(message.substr(0, line_end(message, 0)), 60),
          .range = definition_around(source, at, true)
                       .value_or(bytes_of(source, source.lines.widened(lines, lines_around_a_fault))),
          .instruction = fmt::format("Fix this problem, and change nothing else: {}\nIt is at this line:\n{}",
                                     shortened(message, 1000), fenced(shortened(trim(hidden[lines.first]), 200))),
          .diagnostic = index};
}
}  // namespace

Scope scope_of(std::string_view instruction) {
  if (instruction == add_annotations) return Scope::types;
  const bool adds_comments = instruction == add_documentation || instruction == add_luacats || instruction == add_jsdoc;
  return adds_comments ? Scope::documentation : Scope::anything;
}

std::vector<Action> standard_actions(const Document& document, ByteRange selection,
                                     std::span<const Diagnostic> diagnostics) {
  const std::string_view text = *document.text;
  if (is_blank(text) || text.size() > context_builder::limits::file_bytes) return {};
  const Source source(typed_path(document), "", document.text, context_builder::limits::parsed_in_request_bytes);
  const std::string hidden_text = context_builder::SecretVault().hide(source.file, text);
  const support::Lines hidden(hidden_text);
  std::vector<Action> actions;
  for (std::size_t i = 0; i < std::min(diagnostics.size(), most_fixes); ++i)
    actions.push_back(fix(source, hidden, diagnostics[i], i));

  const ByteRange selected = whole_lines(text, selection);
  const bool has_selection = selection.begin < selection.end && selected.begin < selected.end;
  const std::optional<ByteRange> subject = has_selection ? selected : definition_around(source, selected, false);
  if (!subject) return actions;
  const auto offer = [&](Action::Kind kind, std::string title, ByteRange range, std::string instruction) {
    actions.push_back({kind, std::move(title), range, std::move(instruction)});
  };
  if (languages::is_prose_or_data(source.file)) {
    offer(Action::Kind::rewrite, "Simplify", *subject, "Simplify this text. Keep its meaning.");
    return actions;
  }

  offer(Action::Kind::rewrite, "Simplify", *subject, "Simplify this code. Keep its behaviour and its public names.");
  const ByteRange function = definition_around(source, *subject, true).value_or(*subject);
  if (has_selection) {
    const std::size_t begin = std::clamp(selection.begin, selected.begin, selected.end);
    const ByteRange exact{begin, std::clamp(selection.end, begin, selected.end)};
    const std::string_view hidden_lines = hidden[lines_of(source, selected)];
    const std::string_view quotation = hidden_lines == selected.of(text) ? exact.of(text) : hidden_lines;
    offer(Action::Kind::extract, "Extract function", function,
          fmt::format("Move this code into a new, well-named function, and call that in its place:\n{}",
                      fenced(shortened(trim_end(quotation), 2000))));
  }
  offer(Action::Kind::rewrite, "Document", function, add_documentation);
  if (const languages::Types types = languages::identify("", source.file).types; types != languages::Types::none)
    offer(Action::Kind::rewrite, "Add types", function, types_instruction(types));
  if (document.path.is_absolute()) offer(Action::Kind::tests, "Write tests", function, "");
  return actions;
}
}  // namespace completion
