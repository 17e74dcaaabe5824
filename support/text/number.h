// Reads a number that somebody wrote.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace support {
// Nothing unless the whole text is one number that the type can hold.
template <class Number>
[[nodiscard]] std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}
}  // namespace support
