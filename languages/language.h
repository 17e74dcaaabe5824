// All that foretype knows of a language. Each has one row in table.cpp.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string_view>

struct TSLanguage;

namespace languages {
struct Comments {
  std::string_view line;
  std::string_view open;
  std::string_view close;
};

struct Grammar {
  const TSLanguage* (*load)() = nullptr;
  std::string_view query;
  std::string_view more_query;  // For a language that extends another.
  // A regular expression for valid code that the grammar misreads, so that a syntax error there proves nothing.
  std::string_view gaps;
  std::string_view opening_tag;  // What must come first for the rest to be read as code.
};

struct Modules {
  std::string_view separator;    // Between the parts of a module's name. Empty where imports are paths.
  std::string_view folder_file;  // The stem of the file that stands for its folder, or "*" if every file does.
  bool folder_is_scope = false;  // The files of one folder see each other without an import.
  std::string_view headers;      // The extensions of files that only declare.
};

struct TestConvention {
  enum class Home {
    beside,          // The source, always.
    nearest_folder,  // Of tests, or else the source's own.
    own_folder,      // The same, but `folder` is made if there is none.
    maven_folder,    // Like `nearest_folder`, but a source under src/main has its tests under src/test.
  };

  std::array<std::string_view, 3> names{"{}_test", "test_{}", "{}_unittest"};  // Around the stem, the usual one first.
  Home home = Home::nearest_folder;
  std::string_view folder = "tests";
  bool in_class = false;        // A new test goes inside the file's class.
  std::string_view of_headers;  // The extensions of a header's tests, the usual one first.
};

// How "Add types" adds them. `none` is also for languages that have them anyway.
enum class Types { none, annotations, jsdoc, luacats };

// Lists are strings with spaces between their items.
struct Language {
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
    data = 1U << 14,                  // Data or markup, in which nothing is a definition.
    keyed = 1U << 15,                 // Data whose lines begin with a key.
    preprocessor = 1U << 16,          // C's, with its headers and `#if`.
    last_definition_wins = 1U << 17,  // A second definition of a name is no overload, but hides the first.
    either_quote = 1U << 18,          // `'` and `"` mean the same.
    optional_semicolons = 1U << 19,
    bare_strings = 1U << 20,  // A value needs no quotes, as in a shell.
  };

  std::string_view names;       // As editors name it.
  std::string_view extensions;  // The usual one first.
  Comments comments;
  unsigned traits = 0;
  std::string_view family;  // Languages of one family use each other's definitions. Empty without a grammar.
  Grammar grammar;
  Modules modules;
  TestConvention tests;
  Types types = Types::none;

  [[nodiscard]] bool has(unsigned any_of) const { return (traits & any_of) != 0; }
  [[nodiscard]] bool is_named(std::string_view name) const;
  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }
  [[nodiscard]] std::string_view extension() const { return extensions.substr(0, extensions.find(' ')); }
};

[[nodiscard]] std::span<const Language> all();

// By the editor's name for the language or, failing that, by the file's extension. Any other file gets a language with
// an empty name, `#` comments and plain quotes.
[[nodiscard]] const Language& identify(std::string_view editor_name, const std::filesystem::path& file);

// By the file's extension. Null unless its language has a grammar.
[[nodiscard]] const Language* with_grammar(std::string_view file);

// Prose, data and markup: text in which nothing is taken for a definition.
[[nodiscard]] bool is_prose_or_data(const std::filesystem::path& file);
}  // namespace languages
