// Guesses definitions from the look of each line, in any language, dozens of times faster than parsing.
#pragma once

#include <optional>
#include <string_view>

#include "context_builder/syntax/outline.h"

namespace context_builder {
struct Declared {
  std::string_view name;
  Kind kind = Kind::function;
};

// What one line seems to declare.
[[nodiscard]] std::optional<Declared> skim_line(std::string_view line);

// For text that no grammar reads in time. Indentation says where a definition ends. Calls and
// capitalised words are its references. It finds no imports.
[[nodiscard]] Outline outline_by_lines(const Lines& lines);
}  // namespace context_builder
