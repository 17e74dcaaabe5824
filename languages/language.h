// All that foretype knows of a language. Each has one row in table.cpp.
#pragma once

#include <array>
#include <cstdint>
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

struct Strings {
  std::string_view interpolations;  // What opens code inside a string, or inside markup.
  std::string_view quotes = "\"";   // Those in which it does.
  std::string_view prefixes;        // If there are any, one of these letters must stand before the quote.
  std::string_view to_line_end;     // Opens a string that the end of the line closes.
  char escape = '\\';               // 0 for none.
};

struct Grammar {
  const TSLanguage* (*load)() = nullptr;
  std::string_view query;
  std::string_view more_query;  // For a language that extends another.
  // A regular expression for valid code that the grammar misreads, so that a syntax error there proves nothing.
  std::string_view gaps;
  std::string_view opening_tag;  // What must come first for the rest to be read as code.
  // It misreads too much valid code, or leaves embedded code unread, for a rewrite to be judged by it.
  bool is_rough = false;
};

// Where installed libraries are kept, and how they are imported.
enum class Ecosystem { none, python, node, go, rust, c };

struct Modules {
  std::string_view separator;    // Between the parts of a module's name. Empty where imports are paths.
  std::string_view folder_file;  // The stem of the file that stands for its folder, or "*" if every file does.
  bool folder_is_scope = false;  // The files of one folder see each other without an import.
  std::string_view headers;      // The extensions of files that only declare.
  Ecosystem ecosystem = Ecosystem::none;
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
  enum Trait : std::uint64_t {
    char_literals = 1ULL << 0,     // `'` holds one character, and is otherwise a lifetime, a prime or a separator.
    triple_quotes = 1ULL << 1,     // `"""` spans lines.
    spanning_quotes = 1ULL << 2,   // So does `"`.
    templates = 1ULL << 3,         // So does a backtick.
    raw_backticks = 1ULL << 4,     // The same, with no escapes.
    raw_strings = 1ULL << 5,       // R"x(…)x", r#"…"# or @"…".
    regexes = 1ULL << 6,           // /…/
    heredocs = 1ULL << 7,          // <<END
    spaced_comments = 1ULL << 8,   // A line comment begins only at the start of a word.
    hash_comments = 1ULL << 9,     // `#` begins a line comment too.
    keyword_blocks = 1ULL << 10,   // `end`, `fi` or the like closes a block.
    indented_blocks = 1ULL << 11,  // Python's rules: nothing closes a block, and a quote may follow a letter.
    loose_brackets = 1ULL << 12,   // A closer needs no opener.
    prose = 1ULL << 13,
    data = 1ULL << 14,                  // Data or markup, in which nothing is a definition.
    keyed = 1ULL << 15,                 // Data whose lines begin with a key.
    preprocessor = 1ULL << 16,          // C's, with its headers and `#if`.
    last_definition_wins = 1ULL << 17,  // A second definition of a name is no overload, but hides the first.
    either_quote = 1ULL << 18,          // `'` and `"` mean the same.
    optional_semicolons = 1ULL << 19,
    holds_settings = 1ULL << 20,  // As a shell script does, so it is no safer to read than a settings file.
    doubled_quotes = 1ULL << 21,  // `''` in a string is one quote.
    plain_singles = 1ULL << 22,   // Nothing is escaped between `'` and `'`.
    lisp_quotes = 1ULL << 23,     // `'` and a backtick open no string.
    escaped_code = 1ULL << 24,    // `\(` is no bracket.
    long_brackets = 1ULL << 25,   // [[…]] and [=[…]=]
    sigils = 1ULL << 26,          // ~r/…/, %w(…) and ?x
    nested_comments = 1ULL << 27,
    leading_comments = 1ULL << 28,  // A line comment begins only at the start of a line.
    jsx = 1ULL << 29,               // An element may stand for a value.
    markup = 1ULL << 30,            // Text with tags, and scripts and styles inside it.
    fences = 1ULL << 31,            // Markdown's.
    tab_recipes = 1ULL << 32,       // A tab, and only a tab, begins a command.
    terminated = 1ULL << 33,        // A statement goes on until its `;`, however it is indented.
    open_ended = 1ULL << 34,        // Deeper lines may follow any line, so no line is whole by itself.
  };

  std::string_view names;       // As editors name it.
  std::string_view extensions;  // The usual one first. One without a first dot is a whole name.
  Comments comments;
  std::uint64_t traits = 0;
  Strings strings;
  std::string_view block_ends;  // Words that close a block, besides `end`, `endif` and the like.
  std::string_view embeds;      // Of markup: the language between `<%` and `%>`.
  std::string_view family;      // Languages of one family use each other's definitions. Empty without a query.
  Grammar grammar;
  Modules modules;
  TestConvention tests;
  Types types = Types::none;

  [[nodiscard]] bool has(std::uint64_t any_of) const { return (traits & any_of) != 0; }
  [[nodiscard]] bool is_named(std::string_view name) const;
  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }
  [[nodiscard]] std::string_view extension() const { return extensions.substr(0, extensions.find(' ')); }
};

[[nodiscard]] std::span<const Language> all();

// By the editor's name for the language or, failing that, by the file's extension. Any other file gets a language with
// an empty name, `#` comments and plain quotes.
[[nodiscard]] const Language& identify(std::string_view editor_name, const std::filesystem::path& file);

// By the file's extension. Null unless its language has a grammar with a query, and so a family.
[[nodiscard]] const Language* with_grammar(std::string_view file);

// Whether it has a family, and is not of a kind in which settings are kept.
[[nodiscard]] bool is_program(std::string_view file);

// Prose, data and markup: text in which nothing is taken for a definition.
[[nodiscard]] bool is_prose_or_data(const std::filesystem::path& file);
}  // namespace languages
