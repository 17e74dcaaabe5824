#include "completion/refactor/rows.h"

#include <algorithm>
#include <array>

#include "completion/text.h"
#include "context_builder/text/regex.h"
#include "languages/lexer.h"

namespace completion {
namespace {
using context_builder::ByteRole;

std::vector<ByteRole> roles_in(const Source& source) {
  if (source.has_exact_grammar()) {
    if (auto roles = context_builder::byte_roles(*source.language, *source.text)) return std::move(*roles);
  }
  const languages::Language& language = languages::identify("", source.file);
  std::vector<ByteRole> roles(source.text->size(), {.kind = ByteRole::Kind::string});
  if (language.has(languages::Language::prose)) return roles;
  std::ranges::transform(languages::code_mask(language, *source.text), roles.begin(), [](char masked) {
    using enum ByteRole::Kind;
    return ByteRole{languages::is_code(masked) ? code : masked >= languages::comment_body ? comment : string};
  });
  return roles;
}

SourceToken::Kind kind_of_word(std::string_view spelling, ByteRole role) {
  using enum SourceToken::Kind;
  if (role.kind == ByteRole::Kind::keyword) return keyword;
  if (role.kind == ByteRole::Kind::constant) return constant;
  if (role.kind != ByteRole::Kind::code) return word;
  return is_digit(spelling.front()) ? number : name;
}

std::array<std::ptrdiff_t, 3> open_brackets(const std::vector<Row>& rows) {
  constexpr std::string_view brackets = "()[]{}";
  std::array<std::ptrdiff_t, 3> open{};
  for (const Row& row : rows) {
    for (const SourceToken& token : row.tokens) {
      if (row.is_comment || !token.is_code_mark(brackets)) continue;
      const std::size_t which = brackets.find(token.text.front());
      open.at(which / 2) += which % 2 == 0 ? 1 : -1;
    }
  }
  return open;
}
}  // namespace

bool Row::has_words() const {
  return std::ranges::any_of(tokens, [](const SourceToken& token) { return token.kind != SourceToken::Kind::mark; });
}

std::vector<Row> rows_of(const Source& source) {
  const std::vector<ByteRole> roles = roles_in(source);
  static const context_builder::Regex directive(R"( \A // [a-z]+ : \w )");
  static const context_builder::Regex key(R"( \A (?: -\ )? ["']? [\w@./-]+ ["']? \ * [:=] )");
  const bool is_data = languages::identify("", source.file).has(languages::Language::keyed);
  std::vector<Row> rows;
  for (std::uint32_t number = 0; number < source.lines.count(); ++number) {
    const std::string_view line = source.lines[number];
    std::array both{Row{number, indentation(line).size(), false}, Row{number, indentation(line).size(), true}};
    for (std::string_view rest = trim(line); !rest.empty();) {
      const ByteRole role = roles[offset_in(*source.text, rest)];
      const std::string_view word = languages::first_word(rest);
      const SourceToken token = word.empty() ? SourceToken{rest.substr(0, 1), SourceToken::Kind::mark, role}
                                             : SourceToken{word, kind_of_word(word, role), role};
      Row& row = both.at(role.kind == ByteRole::Kind::comment ? 1 : 0);
      row.tokens.push_back(token);
      row.spelling = {row.tokens.front().text.begin(), token.text.end()};
      rest = trim(rest.substr(token.text.size()));
    }
    for (Row& row : both) {
      row.starts_with_key = row.is_comment ? directive.is_in(row.spelling) : is_data && key.is_in(row.spelling);
      if (!row.tokens.empty()) rows.push_back(std::move(row));
    }
  }
  return rows;
}

bool have_same_open_brackets(const std::vector<Row>& one, const std::vector<Row>& other) {
  return open_brackets(one) == open_brackets(other);
}
}  // namespace completion
