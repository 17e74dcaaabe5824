// Recognises the few shapes that declarations take across languages.
#include "context_builder/syntax/skim.h"

#include <algorithm>
#include <array>

namespace context_builder {
namespace {
using namespace std::string_view_literals;

constexpr std::array type_keywords = {"class"sv,  "struct"sv, "enum"sv,   "interface"sv, "trait"sv,  "type"sv,
                                      "module"sv, "union"sv,  "record"sv, "protocol"sv,  "object"sv, "concept"sv};
constexpr std::array function_keywords = {"def"sv, "fn"sv, "func"sv, "function"sv, "fun"sv, "sub"sv, "define"sv};
// No line that holds one of these before its first bracket declares anything.
constexpr std::array statement_keywords = {
    "return"sv, "if"sv,    "else"sv,   "elif"sv,  "for"sv,    "while"sv, "switch"sv, "case"sv,   "catch"sv,
    "throw"sv,  "raise"sv, "assert"sv, "await"sv, "yield"sv,  "with"sv,  "import"sv, "from"sv,   "new"sv,
    "except"sv, "in"sv,    "not"sv,    "and"sv,   "friend"sv, "or"sv,    "defer"sv,  "package"sv};

bool is_among(std::string_view word, const auto& keywords) {
  return std::ranges::find(keywords, word) != keywords.end();
}

// The words before the first `(`, `=`, `{` or other sign that ends the head of a declaration.
struct Head {
  std::array<std::string_view, 12> words;
  std::size_t count = 0;
  char end = '\n';
};

Head head_of(std::string_view code) {
  Head head;
  int angle_depth = 0;
  for (std::size_t at = 0; at < code.size() && head.count < head.words.size();) {
    const std::size_t start = at;
    while (at < code.size() && is_word_byte(code[at])) ++at;
    if (at > start) {
      if (angle_depth == 0) head.words[head.count++] = code.substr(start, at - start);
      continue;
    }
    const char sign = code[at++];
    if (sign == '<' || sign == '>') angle_depth += sign == '<' ? 1 : -1;
    if (sign == ':' && code.substr(at).starts_with(':')) {
      ++at;
    } else if (angle_depth < 0 || (angle_depth == 0 && " \t*&>[]?#$"sv.find(sign) == std::string_view::npos)) {
      head.end = sign;
      break;
    }
  }
  return head;
}

// Drops what stands between `function` and the name in Go, Ruby and Lua, and Rust's `pub(crate)`.
std::optional<Declared> after_receiver(std::string_view code, const Head& head) {
  const bool has_receiver = head.count == 1 && head.end == '(' && (head.words[0] == "func" || head.words[0] == "pub");
  if (has_receiver && code.find(')') != std::string_view::npos) {
    const Head rest = head_of(code.substr(code.find(')') + 1));
    if (rest.count == 0) return std::nullopt;
    return Declared{rest.words[rest.count - 1], rest.end == '(' ? Kind::function : Kind::type};
  }
  if (head.count >= 2 && (head.end == '.' || head.end == ':') &&
      is_among(head.words[head.count - 2], function_keywords)) {
    const Head rest = head_of(code.substr(code.find(head.end) + 1));
    if (rest.count == 1) return Declared{rest.words[0], Kind::function};
  }
  return std::nullopt;
}

std::optional<Declared> after_keyword(const Head& head) {
  for (std::size_t at = 0; at + 1 < head.count; ++at) {
    if (is_among(head.words[at], function_keywords)) return Declared{head.words[at + 1], Kind::function};
    if (!is_among(head.words[at], type_keywords)) continue;
    // Past the `class` of `enum class`, and an export macro.
    const auto is_name = [&](std::string_view word) {
      return !is_among(word, type_keywords) && !word.ends_with("EXPORT") && !word.ends_with("_API");
    };
    std::size_t name = at + 1;
    while (name + 1 < head.count && !is_name(head.words[name])) ++name;
    if (head.end == '(' && name + 1 < head.count) return std::nullopt;  // a function that returns a struct
    return Declared{head.words[name], Kind::type};
  }
  return std::nullopt;
}

bool is_decorator(std::string_view line) {
  const std::string_view code = trim(line);
  return code.starts_with('@') || code.starts_with("#[") || (code.starts_with("template") && code.ends_with('>'));
}

void add_references(std::string_view code, std::uint32_t line, const std::optional<Declared>& declared,
                    std::vector<Name>& references) {
  if ("#/*\""sv.find(code.front()) != std::string_view::npos) return;
  for_each_word(code, [&](std::string_view word) {
    if (declared && word.data() == declared->name.data()) return;
    if (is_capital(word.front()) || std::string_view(word.end(), code.end()).starts_with('(')) {
      references.push_back({word, word_of(word), line});
    }
  });
}
}  // namespace

std::optional<Declared> skim_line(std::string_view line) {
  const std::string_view code = trim(line);
  if (code.empty() || !(is_word_byte(code.front()) || code.starts_with("#define"))) return std::nullopt;
  const Head head = head_of(code);
  if (head.count == 0 || is_among(head.words[0], statement_keywords)) return std::nullopt;
  if (const auto declared = after_receiver(code, head)) return declared;
  if (const auto declared = after_keyword(head)) {
    const bool is_forward = declared->kind == Kind::type && head.end == ';' && head.count == 2;
    return is_forward ? std::nullopt : declared;
  }

  const std::string_view name = head.words[head.count - 1];
  const bool at_margin = code.data() == line.data();
  if (head.end == '(') {
    const bool is_qualified_call = !at_margin && name.data() > code.data() && name.data()[-1] == ':';
    const bool opens_body = code.ends_with('{') && code.find("=>") == std::string_view::npos;
    const bool is_function = (head.count > 1 && !is_qualified_call) || opens_body;
    return is_function ? std::optional(Declared{name, Kind::function}) : std::nullopt;
  }
  if (head.words[0] == "typedef" || (head.words[0] == "using" && head.end == '=')) return Declared{name, Kind::type};
  if (at_margin && (head.end == '=' || (head.end == ':' && head.count > 1))) return Declared{name, Kind::value};
  return std::nullopt;
}

Outline outline_by_lines(const Lines& lines) {
  Outline outline;
  std::vector<Definition>& definitions = outline.definitions;
  std::vector<std::uint32_t> open;
  for (std::uint32_t number = 0; number < lines.count(); ++number) {
    const std::string_view line = lines[number];
    const std::string_view code = trim(line);
    if (code.empty()) continue;
    const bool is_bracket = "{})]"sv.find(code.front()) != std::string_view::npos || code == "end";
    while (!open.empty() && indentation(line).size() + (is_bracket ? 1 : 0) <=
                                indentation(lines[definitions[open.back()].whole.first]).size()) {
      open.pop_back();
    }
    for (const std::uint32_t index : open) definitions[index].whole.last = number;

    const bool is_local = !open.empty() && definitions[open.back()].kind != Kind::type;
    const auto declared = is_local ? std::nullopt : skim_line(line);
    add_references(code, number, declared, outline.references);
    if (!declared) continue;
    std::uint32_t first = number;
    while (first > 0 && is_decorator(lines[first - 1])) --first;
    definitions.push_back({.name = {declared->name, word_of(declared->name), number},
                           .kind = declared->kind,
                           .signature = {first, number},
                           .whole = {first, number},
                           .parent = open.empty() ? std::nullopt : std::optional(open.back())});
    open.push_back(static_cast<std::uint32_t>(definitions.size() - 1));
  }
  return outline;
}
}  // namespace context_builder
