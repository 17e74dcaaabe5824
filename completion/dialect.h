// How each language spells comments, strings and blocks, whether or not we have its grammar.
#pragma once

#include <filesystem>
#include <string_view>

namespace completion {
struct Dialect {
  enum Trait : unsigned {
    char_literals = 1U << 0,     // `'` holds one character, and is otherwise a lifetime, a prime or a separator.
    triple_quotes = 1U << 1,     // `"""` spans lines.
    spanning_quotes = 1U << 2,   // So does `"`.
    templates = 1U << 3,         // So does a backtick.
    raw_backticks = 1U << 4,     // The same, with no escapes.
    raw_strings = 1U << 5,       // R"x(…)x", r#"…"# or @"…".
    regexes = 1U << 6,           // /…/
    heredocs = 1U << 7,          // <<END
    spaced_comments = 1U << 8,   // A line comment begins only at the start of a word.
    hash_comments = 1U << 9,     // `#` begins a line comment too.
    keyword_blocks = 1U << 10,   // `end`, `fi` or the like closes a block.
    indented_blocks = 1U << 11,  // Python's rules: nothing closes a block, and a quote may follow a letter.
    loose_brackets = 1U << 12,   // A closer needs no opener.
    prose = 1U << 13,
  };

  std::string_view names;       // As editors name it, with spaces between.
  std::string_view extensions;  // Likewise. The first finds its grammar.
  std::string_view line_comment;
  std::string_view comment_open;
  std::string_view comment_close;
  unsigned traits = 0;

  [[nodiscard]] bool has(unsigned any_of) const { return (traits & any_of) != 0; }
  [[nodiscard]] bool is_named(std::string_view name) const;
  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }
  [[nodiscard]] std::string_view extension() const { return extensions.substr(0, extensions.find(' ')); }
};

// By the editor's name for the language or, failing that, by the file's extension. Any other file gets a dialect with
// an empty name, `#` comments and plain quotes.
[[nodiscard]] const Dialect& dialect_of(std::string_view language, const std::filesystem::path& file);
}  // namespace completion
