// Guesses which name a mistyped word was meant to be.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace support {
// The name that is a slip or two away, or else one that begins with the word. Case is ignored, and the first of equals
// wins. Nothing if none is close.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view word, std::span<const std::string> names);
}  // namespace support
