// Asks the parser whether some lines of code are finished.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "languages/language.h"

namespace context_builder {
// Whether all that begins from `begin` on is free of errors and has ended by `end`. What stands before is context, and
// may be broken or unfinished. Gives nothing if the parser takes more than a few milliseconds.
[[nodiscard]] std::optional<bool> is_whole(const languages::Language& language, std::string_view text,
                                           std::size_t begin, std::size_t end);
}  // namespace context_builder
