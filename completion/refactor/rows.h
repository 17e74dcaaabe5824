// A text as rows of tokens, the form in which two versions of it are compared.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "completion/refactor/lines.h"
#include "context_builder/syntax/byte_roles.h"

namespace completion {
struct SourceToken {
  // `word` is in a string, a comment or prose, and `mark` is one byte of punctuation.
  enum class Kind : std::uint8_t { name, number, constant, keyword, word, mark };

  std::string_view text;
  Kind kind = Kind::name;
  context_builder::ByteRole role;

  [[nodiscard]] bool is_mark(std::string_view any_of) const {
    return kind == Kind::mark && any_of.find(text.front()) != std::string_view::npos;
  }
  [[nodiscard]] bool is_code_mark(std::string_view any_of) const {
    return is_mark(any_of) && role.kind != context_builder::ByteRole::Kind::string;
  }
};

// The code of one line, or its comments. No row is empty.
struct Row {
  std::uint32_t line = 0;
  std::size_t indentation = 0;
  bool is_comment = false;
  std::string_view spelling;
  std::vector<SourceToken> tokens;
  bool starts_with_key = false;  // In JSON, YAML or TOML, or in a comment such as `//go:embed`.

  [[nodiscard]] bool has_words() const;
};

// They view the source's text. Tokens are classed by the syntax tree, or by the lexer where there is no grammar.
[[nodiscard]] std::vector<Row> rows_of(const Source& source);

// Whether both leave as many brackets of each kind open, outside strings and comments.
[[nodiscard]] bool have_same_open_brackets(const std::vector<Row>& one, const std::vector<Row>& other);
}  // namespace completion
