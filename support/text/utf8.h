// Decodes and checks UTF-8. A folder that includes this links utf8proc.
#pragma once

#include <utf8proc.h>

#include <cstddef>
#include <optional>
#include <string_view>

#include "support/text/ascii.h"

namespace support {
struct DecodedCharacter {
  utf8proc_int32_t code;
  std::size_t length;
};

// Nothing if `text` is empty, or does not begin with a whole character.
[[nodiscard]] inline std::optional<DecodedCharacter> decode_first(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (is_ascii(text.front())) return DecodedCharacter{text.front(), 1};
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  if (length < 0) return std::nullopt;
  return DecodedCharacter{code, static_cast<std::size_t>(length)};
}

// How many bytes at the start of `text` are whole characters.
[[nodiscard]] inline std::size_t valid_utf8_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    const auto character = decode_first(text.substr(length));
    if (!character) break;
    length += character->length;
  }
  return length;
}

[[nodiscard]] inline std::string_view valid_utf8_prefix(std::string_view bytes) {
  return bytes.substr(0, valid_utf8_length(bytes));
}

// Takes from `bytes` all but a last character that may still be finished. A byte of no character gives U+FFFD.
[[nodiscard]] inline std::string take_characters(std::string& bytes, bool more_may_come) {
  constexpr std::size_t longest_character = 4;
  std::string text;
  for (;;) {
    const std::string_view valid = valid_utf8_prefix(bytes);
    text += valid;
    bytes.erase(0, valid.size());
    if (bytes.empty() || (more_may_come && bytes.size() < longest_character)) return text;
    text += "\uFFFD";
    bytes.erase(0, 1);
  }
}
}  // namespace support
