// The text around the cursor that a suggestion must fit into.
#pragma once

#include <cstddef>
#include <string_view>

namespace completion {
// Views of a bounded part of the document.
struct Surroundings {
  Surroundings(std::string_view text, std::size_t cursor);

  std::string_view nearby;      // All of the below, and more.
  std::string_view typed;       // The cursor's line, up to the cursor.
  std::string_view rest;        // The cursor's line, from the cursor on.
  std::string_view line_above;  // The nearest lines that are not blank; empty if there is none.
  std::string_view line_below;

  // Whether nothing but closers and blanks follows on the line. The model has then not seen them.
  [[nodiscard]] bool ends_line() const;
};

[[nodiscard]] bool opens_block(std::string_view line);
}  // namespace completion
