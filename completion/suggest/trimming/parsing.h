// The questions that trimming puts to tree-sitter. Each gives nothing without a grammar, or if it would take too long.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "completion/suggest/trimming/lexing.h"

namespace completion::trimming {
struct Surroundings;

// Whether the lines from `begin` up to `end` are finished, with the text before them as context.
[[nodiscard]] std::optional<bool> parses_whole(const Language& language, std::string_view text, std::string_view mask,
                                               std::size_t begin, std::size_t end);

// Whether the code around the cursor is free of errors with `inserted` there.
[[nodiscard]] std::optional<bool> parses_with(const Surroundings& around, std::string_view inserted);
}  // namespace completion::trimming
