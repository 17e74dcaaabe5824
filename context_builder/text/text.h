// Text as the rest of this folder sees it: clean, in lines, and comparable whatever its formatting.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text/ascii.h"

namespace context_builder {
using support::indentation;
using support::is_blank;
using support::trim;

// Up to `bytes` from the start of a regular file. Nothing if it cannot be read.
[[nodiscard]] std::optional<std::string> read_start(const std::filesystem::path& file, std::size_t bytes);

// Drops a BOM, turns CRLF and CR into LF, and puts U+FFFD for each byte that is not UTF-8.
[[nodiscard]] std::string clean_text(std::string bytes);

// Drops what formatters add, remove and swap: blanks, quotes, commas, semicolons and braces.
[[nodiscard]] std::string without_layout(std::string_view text);
// A hash that ignores the same, and the parentheses that a formatter puts around a wrapped line.
[[nodiscard]] std::uint64_t fingerprint(std::string_view text);

// Where two texts differ: all but their longest common start and end.
struct Difference {
  std::size_t offset = 0;
  std::size_t old_bytes = 0;
  std::size_t new_bytes = 0;
};
[[nodiscard]] Difference difference(std::string_view old_text, std::string_view new_text);

// Counted from 0, with both ends included.
struct LineRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  [[nodiscard]] bool contains(std::uint32_t line) const { return first <= line && line <= last; }
};

// Views a text, which must outlive it. An empty text has one empty line; a final LF starts no further line.
class Lines {
 public:
  explicit Lines(std::string_view text);

  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(starts_.size() - 1); }
  [[nodiscard]] std::uint32_t line_at(std::size_t offset) const;
  [[nodiscard]] std::size_t start_of(std::uint32_t line) const { return starts_[line]; }
  // Without the line end.
  [[nodiscard]] std::string_view operator[](std::uint32_t line) const;
  // With the line ends.
  [[nodiscard]] std::string_view operator[](LineRange range) const;
  // Up to `margin` more lines on each side.
  [[nodiscard]] LineRange widened(LineRange range, std::uint32_t margin) const;

 private:
  std::string_view text_;
  std::vector<std::uint32_t> starts_;  // and the text's size
};
}  // namespace context_builder
