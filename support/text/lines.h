// Moving about in a text by lines and characters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace support {
// Positions are byte offsets, and may equal the text's size.
[[nodiscard]] std::size_t line_start(std::string_view text, std::size_t position);
// Where the line's LF is, or the end of the text.
[[nodiscard]] std::size_t line_end(std::string_view text, std::size_t position);
// The start of the line `count` lines above, or of the text.
[[nodiscard]] std::size_t lines_up(std::string_view text, std::size_t position, std::size_t count);
// The start of the line `count` lines below, or the end of the text.
[[nodiscard]] std::size_t lines_down(std::string_view text, std::size_t position, std::size_t count);
// The start of the UTF-8 character that holds this byte.
[[nodiscard]] std::size_t character_start(std::string_view text, std::size_t position);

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
}  // namespace support
