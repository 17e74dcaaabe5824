// Places in a document, as the editor counts them.
#pragma once

#include <cstddef>
#include <string>

namespace lsp {
// What `Position::character` counts: code units of this encoding.
enum class PositionEncoding { utf16, utf8 };

// Both count from 0.
struct Position {
  std::size_t line = 0;
  std::size_t character = 0;

  bool operator==(const Position&) const = default;
};

struct Range {
  Position start;
  Position end;

  bool operator==(const Range&) const = default;
};

struct TextEdit {
  Range range;
  std::string text;
};
}  // namespace lsp
