// Our copy of one document: the one bridge from the editor's text and counting to ours.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lsp/documents/position.h"

namespace lsp {
// The editor's text may have a byte order mark, and any mix of LF, CRLF and CR. Ours has no mark, and LF alone.
class TextBuffer {
 public:
  // All text is valid UTF-8.
  TextBuffer(std::string_view editor_text, PositionEncoding encoding);

  void replace_all(std::string_view editor_text);
  void replace(const Range& range, std::string_view editor_text);

  [[nodiscard]] std::string_view text() const { return std::string_view(text_).substr(mark_bytes()); }

  // Offsets are bytes into `text()`. A place past the end of its line, or of the text, means that end; one inside a
  // character means its start.
  [[nodiscard]] std::size_t offset_at(const Position& position) const;
  // The lower first, whichever way the range runs.
  [[nodiscard]] std::pair<std::size_t, std::size_t> offsets_of(const Range& range) const;
  [[nodiscard]] Position position_at(std::size_t offset) const;

  // The way back. The edit that puts `text`, whose lines end in LF, in place of the bytes from `begin` up to `end`:
  // each new line ends as the one that it replaces, or else as its nearest neighbour.
  [[nodiscard]] TextEdit edit_at(std::size_t begin, std::size_t end, std::string_view text) const;
  [[nodiscard]] std::string editor_text() const;

 private:
  enum class Break : unsigned char { lf, crlf, cr };

  // Remembering each break matters where an edit brings a CR up against an LF, and the two become one.
  struct LineEnd {
    std::size_t offset;  // Of its LF in `text_`.
    Break spelling;
  };

  [[nodiscard]] static std::string_view spelled(Break line_break);
  [[nodiscard]] std::size_t mark_bytes() const;
  [[nodiscard]] std::size_t line_start(std::size_t line) const;
  [[nodiscard]] std::size_t line_at(std::size_t stored_offset) const;
  [[nodiscard]] std::size_t stored_offset_at(const Position& position) const;
  void splice(std::size_t begin, std::size_t end, std::string_view editor_text);

  PositionEncoding encoding_;
  std::string text_;  // With the mark, which takes up columns in the editor.
  std::vector<LineEnd> line_ends_;
};
}  // namespace lsp
