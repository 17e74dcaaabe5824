// Tells from a mask which function a line belongs to, in any language and in code that does not parse yet.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "completion/suggest/trimming/lexing.h"

namespace completion::trimming {
// The start of the header of the outermost function that holds the mask's last line of code, or ends with it.
[[nodiscard]] std::optional<std::size_t> outermost_function(const Language& language, std::string_view mask);
}  // namespace completion::trimming
