#include "context_builder/names/occurrences.h"

#include <algorithm>

#include "context_builder/names/declarations.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/words.h"
#include "languages/mask.h"

namespace context_builder::names {
namespace {
using Role = Occurrence::Role;
using support::is_listed;

// More than a file of ordinary code has of one name.
constexpr std::size_t most_occurrences = 2000;

Role role_in_text(const Blocks& blocks, std::size_t position) {
  if (blocks.mask[position] == languages::comment_body || blocks.mask[position] == languages::comment_end)
    return Role::comment;
  const std::size_t line = blocks.line_of(position);
  const std::string_view start = trim(blocks.text.substr(line, position - line));
  const bool is_docstring = start.starts_with(R"(""")") || start.starts_with("'''") || start.starts_with(R"(r""")");
  return is_docstring && blocks.language.has(languages::Language::indented_blocks) ? Role::comment : Role::string;
}

// The mask hides these with the rest of the string: Rust's `"{name}"`, and `"$name"` in a shell script or PHP.
bool is_interpolated(const Blocks& blocks, ByteRange name) {
  const std::string_view before = blocks.text.substr(0, name.begin);
  if (blocks.language.family == "rust")
    return before.ends_with('{') && !before.ends_with("{{") && is_listed(blocks.text.substr(name.end, 1), "} :");
  return is_listed(blocks.language.family, "shell php") && (before.ends_with('$') || before.ends_with("${"));
}

// The mask shows the text between two tags as code.
bool is_between_tags(const Blocks& blocks, ByteRange name) {
  static const Regex after_tag(R"( [^=\ ] > (?: [^<>{};=] | \{ [^{}]* \} )* \z | \n \ * > [^<>{};=]* \z )");
  static const Regex before_tag(R"( \A (?: [^<>{};=] | \{ [^{}]* \} )* < [/\w] )");
  constexpr std::size_t reach = 400;
  return blocks.language.has(languages::Language::jsx | languages::Language::markup) &&
         before_tag.is_in(blocks.between(name.end, name.end + reach)) &&
         after_tag.is_in(blocks.between(name.begin - std::min(name.begin, reach), name.begin));
}

// In PHP and shell scripts a variable is spelled with `$`, so a bare word is a function or plain text.
bool has_sigil(const Blocks& blocks, ByteRange name) {
  const std::string_view before = blocks.text.substr(0, name.begin);
  if (blocks.language.family == "php") return before.ends_with('$');
  const bool is_set =
      blocks.text.substr(name.end).starts_with('=') || is_listed(blocks.token_before(name.begin), "local for read");
  const auto around = blocks.brackets_around(name.begin);
  const bool is_in_sum = around && blocks.between(0, around->begin + 1).ends_with("((");
  return blocks.language.family == "shell" && (before.ends_with('$') || before.ends_with("${") || is_set || is_in_sum);
}

// Where the `.`, `->` or `::` before a name begins.
std::optional<std::size_t> link_before(const Blocks& blocks, std::size_t position) {
  const std::string_view before = blocks.between(0, position);
  if (before.ends_with("->") || before.ends_with("::") || before.ends_with("?.")) return position - 2;
  if (before.ends_with(':') && blocks.language.family == "lua") return position - 1;
  const std::string_view previous = blocks.token_before(position);
  const std::size_t dot = blocks.offset_of(previous);
  if (previous != "." || blocks.between(0, dot).ends_with('.')) return std::nullopt;
  return dot;
}

void read_member(const Blocks& blocks, std::size_t link, Occurrence& found) {
  found.role = Role::member;
  found.qualifier = blocks.token_before(link);
  if (blocks.language.family == "lua" && blocks.token_before(blocks.offset_of(found.qualifier)) == "function")
    found.declares = {.reach = Binding::Reach::member, .scope = found.range, .owner = found.qualifier, .is_sole = true};
  // `self.name = …` declares a field.
  const std::string_view after = blocks.between(found.range.end, found.range.end + 3);
  const bool is_assigned = after == " = " || after.starts_with(": ");
  if (!is_assigned || !is_listed(found.qualifier, "self this") || !is_listed(blocks.language.family, "python js"))
    return;
  if (const auto type = type_around(blocks, link)) {
    found.declares = {
        .reach = Binding::Reach::member, .scope = found.range, .block = type->header + 1, .owner = type->name};
  }
}

void read_key(const Blocks& blocks, Occurrence& found) {
  const std::optional<ByteRange> around = blocks.brackets_around(found.range.begin);
  if (!around || !is_listed(blocks.token_before(found.range.begin), "( { , ;")) return;
  const char opener = blocks.mask[around->begin];
  const std::string_view next = blocks.token_from(found.range.end);
  const std::string_view after = blocks.between(blocks.offset_of(next), blocks.offset_of(next) + 2);
  const std::string_view family = blocks.language.family;
  const std::string_view lead = word_before_bracket(blocks, around->begin);
  const bool takes_equals = is_listed(family, "python lua");
  if (takes_equals ? opener == (family == "lua" ? '{' : '(') && next == "=" && after != "=="
                   : opener != '[' && ((next == ":" && after != "::" && after != ":=") || after == "?:")) {
    found.role = Role::key;
  } else if (opener == '{' && is_listed(next, ", }") && blocks.token_before(found.range.begin) != ";") {
    // `{name}` is an interpolation or JSX, and Rust's `else { name }` is a block.
    const bool is_tight = around->size() == found.range.size() + 1;
    const bool is_literal = family == "js" ? lead != "$" && lead != "export" && lead != ">"
                                           : family == "rust" && !lead.empty() && is_capital(lead.front());
    if (!is_literal || is_tight) return;
    found.role = Role::shorthand;
  }
  found.qualifier = lead;
}

Occurrence occurrence_at(const Blocks& blocks, ByteRange range) {
  Occurrence found{.range = range, .has_sigil = has_sigil(blocks, range)};
  if (!languages::is_code(blocks.mask[range.begin])) {
    found.role = role_in_text(blocks, range.begin);
    if (found.role == Role::string && is_interpolated(blocks, range)) found.role = Role::plain;
    return found;
  }
  if (is_between_tags(blocks, range)) return {.range = range, .role = Role::string};
  const bool is_attribute = blocks.between(range.end, range.end + 1) == "=" &&
                            is_listed(blocks.text.substr(range.end + 1, 1), "{ \"") &&
                            blocks.language.has(languages::Language::jsx | languages::Language::markup) &&
                            !is_listed(blocks.token_before(range.begin), "const let var ; ( , .");
  if (is_attribute) return {.range = range, .role = Role::key};
  const bool is_imported = import_around(blocks, range.begin).has_value();
  if (const auto link = link_before(blocks, range.begin); link && !is_imported) {
    read_member(blocks, *link, found);
    return found;
  }
  found.declares = binding_at(blocks, range);
  const bool is_field = found.declares && found.declares->reach == Binding::Reach::member;
  if (!is_imported && !is_field) read_key(blocks, found);
  if (found.declares && found.role == Role::key) found.role = Role::plain;
  return found;
}
}  // namespace

std::vector<Occurrence> occurrences_of(const Blocks& blocks, std::span<const std::string_view> names) {
  const std::string_view text = blocks.text;
  std::vector<Occurrence> all;
  for (const std::string_view name : names) {
    const std::size_t limit = all.size() + most_occurrences;
    for (std::size_t at = text.find(name); at != std::string_view::npos && all.size() < limit;
         at = text.find(name, at + name.size())) {
      const std::size_t end = at + name.size();
      if ((at == 0 || !is_word_byte(text[at - 1])) && (end == text.size() || !is_word_byte(text[end])))
        all.push_back(occurrence_at(blocks, {at, end}));
    }
  }
  std::ranges::sort(all, {}, [](const Occurrence& each) { return each.range.begin; });
  return all;
}

const Occurrence* declaration_of(const Occurrence& use, std::span<const Occurrence> all) {
  if (use.declares) return &use;
  const Occurrence* innermost = nullptr;
  for (const Occurrence& each : all) {
    if (!each.declares || (each.has_sigil != use.has_sigil && use.role == Role::plain)) continue;
    const ByteRange scope = each.declares->scope;
    if (use.range.begin < scope.begin || use.range.begin > scope.end) continue;
    if (innermost == nullptr || scope.begin > innermost->declares->scope.begin) innermost = &each;
  }
  return innermost;
}

bool is_keyword(std::string_view word) {
  return is_listed(
      word,
      "_ and as assert async auto await bool break case catch char class const continue def do double "
      "elif else enum except export extends extern false False final finally float fn for from func "
      "function if impl import in instanceof int interface is lambda let long mut new nil None not null "
      "nullptr or override package pass private protected pub public raise readonly return self Self "
      "static struct super switch this throw true True try typeof undefined unknown unsigned var void while with "
      "yield");
}

std::optional<ByteRange> import_around(const Blocks& blocks, std::size_t position) {
  static const Regex opening(R"( \A (?: import [\ {] | from \ \S+ \ import \b | (?: pub \S* \ )? use [ ]
      | export \ (?: type \ )? \{ .* \} \ from \b | (?: const | let | var | local ) \ [\w{}:,\ ]+ = \ require \b ) )");
  std::size_t line = blocks.line_of(position);
  for (int depth = 0; depth < 3; ++depth) {
    const std::string_view code = blocks.code_of(line);
    if (opening.is_in(code.substr(0, 400))) return ByteRange{line, blocks.end_of(line)};
    if (blocks.between(0, line).ends_with("\\\n")) {
      line = blocks.line_of(line - 1);
      continue;
    }
    const std::optional<ByteRange> around = blocks.brackets_around(line);
    if (!around) break;
    line = blocks.line_of(around->begin);
    const std::string_view rest = blocks.between(around->end, around->end + 11);
    if (rest.starts_with("} from ") || rest == "} = require") return ByteRange{line, blocks.end_of(line)};
  }
  return std::nullopt;
}

std::optional<EnclosingType> type_around(const Blocks& blocks, std::size_t position) {
  // Go's `func (r *Type)`, and C++'s `void Type::method(`.
  static const Regex method(R"( \A (?| func \ \( (?: \w+ \ )? \*? ( \w+ ) | [^(=]*? ( \w+ ) :: ~? \w+ \( ) )");
  std::size_t outermost = blocks.line_of(position);
  for (auto header = blocks.header_of(position); header; header = blocks.header_of(*header)) {
    if (const auto type = type_opened_by(blocks, *header)) return EnclosingType{*type, *header};
    outermost = *header;
  }
  const auto found = method.find(blocks.code_of(outermost).substr(0, 400));
  return found ? std::optional(EnclosingType{found->group, outermost}) : std::nullopt;
}
}  // namespace context_builder::names
