// Makes a name from a model's file fit for a message: short, and without control characters.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace support {
[[nodiscard]] inline std::string printable(std::string_view name, std::size_t longest = 100) {
  std::string text(name.substr(0, longest));
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return text;
}
}  // namespace support
