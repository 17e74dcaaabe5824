// The table of languages that have a grammar.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

struct TSLanguage;

namespace context_builder {
struct Language {
  std::string_view name;
  std::string_view family;      // languages of one family use each other's definitions
  std::string_view extensions;  // with spaces between them
  const TSLanguage* (*grammar)();
  std::string_view query;
  std::string_view more_query;  // for a language that extends another
  // What separates the parts of a module's name. Empty where imports are paths.
  std::string_view module_separator;
  bool folder_is_scope = false;  // files of one folder see each other without an import
};

[[nodiscard]] std::span<const Language> languages();
// Null for a file with no grammar.
[[nodiscard]] const Language* language_of(const std::filesystem::path& file);

// Prose, data and markup: text in which nothing is taken for a definition.
[[nodiscard]] bool is_prose_or_data(const std::filesystem::path& file);
}  // namespace context_builder
