// What one file of a library offers its users. The file's text is not kept.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/libraries/installation.h"
#include "context_builder/syntax/outline.h"
#include "languages/language.h"

namespace context_builder {
struct Symbol {
  std::string name;
  std::string owner;  // The type whose member it is, if any.
  Kind kind = Kind::function;
  bool is_public = true;
  std::string signature;  // On one line, after the lines of any decorators that matter.
  std::string summary;    // The first line of its documentation.
  std::string types;      // Names its bases, or the type of what it returns or holds.
};

struct Surface {
  std::filesystem::path file;  // Canonical.
  std::string path;            // As the prompt names it.
  const languages::Language* language;
  std::size_t source_bytes = 0;
  std::vector<Import> imports;
  std::vector<Symbol> symbols;  // By owner and name. Overloads keep their order.

  // With no `name`, all of the owner's.
  [[nodiscard]] std::span<const Symbol> find(std::string_view owner, std::optional<std::string_view> name) const;
};

// With blanks in the place of comments, and of strings too where imports have none.
[[nodiscard]] std::string without_comments(const languages::Language& language, std::string_view text);

// Fills in the symbols of a surface that has its imports. False if parsing takes too long.
[[nodiscard]] bool read_symbols(Surface& surface, std::string text);
}  // namespace context_builder
