// Moving about in source text by lines and characters.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/text/ascii.h"

namespace completion {
using support::indentation;
using support::is_blank;
using support::is_digit;
using support::is_listed;
using support::is_word_byte;
using support::trim;
using support::trim_end;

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

// The longest start of `bytes` that is well-formed UTF-8.
[[nodiscard]] std::string_view valid_utf8_prefix(std::string_view bytes);
// Takes from `bytes` all but a last character that may still be finished. A byte of no character gives U+FFFD.
[[nodiscard]] std::string take_characters(std::string& bytes, bool more_may_come);
}  // namespace completion
