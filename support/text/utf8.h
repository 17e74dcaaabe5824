// Decodes one character of UTF-8. A folder that includes this links utf8proc.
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
}  // namespace support
