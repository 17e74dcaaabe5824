// The nesting of a source text, from its brackets and indentation. It takes a twentieth of a parser's time, and is not
// thrown by the line that is being typed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/text/text.h"
#include "languages/language.h"

namespace context_builder::names {
using support::ByteRange;

// Positions are byte offsets. A line is named by the offset of its start, and a string or a comment that spans lines
// counts as part of one line. The text must outlive it.
class Blocks {
 public:
  Blocks(const languages::Language& language, std::string_view text);
  Blocks(Blocks&&) = delete;

  const languages::Language& language;
  const std::string_view text;
  const std::string mask;

  // The nearest word or single sign of code, as a view of the mask. Empty at either end of the text.
  [[nodiscard]] std::string_view token_before(std::size_t position) const;
  [[nodiscard]] std::string_view token_from(std::size_t position) const;
  [[nodiscard]] std::size_t offset_of(std::string_view token) const { return token.data() - mask.data(); }
  [[nodiscard]] std::string_view between(std::size_t begin, std::size_t end) const;

  // The innermost pair of brackets around a position, from the opener to the closer.
  [[nodiscard]] std::optional<ByteRange> brackets_around(std::size_t position) const;

  [[nodiscard]] std::size_t line_of(std::size_t position) const { return support::line_start(mask, position); }
  // Without its indentation.
  [[nodiscard]] std::string_view code_of(std::size_t line) const;
  // The first line of the statement whose block holds this position's line.
  [[nodiscard]] std::optional<std::size_t> header_of(std::size_t position) const;
  // Where the statement that begins on this line ends, with all that is indented under it and its closers.
  [[nodiscard]] std::size_t end_of(std::size_t line) const;

 private:
  struct Pair {
    ByteRange range;
    std::optional<std::uint32_t> outer;
  };

  [[nodiscard]] bool is_skipped(std::string_view code) const;
  [[nodiscard]] std::size_t first_line_of(std::size_t line) const;

  Lines lines_;
  std::vector<std::uint32_t>
      parents_;              // Of each line, the nearest one above that is indented less; or the line itself.
  std::vector<Pair> pairs_;  // By their openers.
};
}  // namespace context_builder::names
