// Where a suggestion ends: with the line or the block, and before it echoes the file or itself.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "completion/answer/surroundings.h"
#include "completion/options.h"

namespace completion {
// How many bytes of `text` belong to the suggestion; nothing if more text could still belong to it. The last line
// counts as unfinished unless it ends in LF.
[[nodiscard]] std::optional<std::size_t> find_end(std::string_view text, const Surroundings& around,
                                                  Multiline multiline);

// For a line that ran out of tokens: where it began to repeat itself, or else its size.
[[nodiscard]] std::size_t end_before_loop(std::string_view line);
}  // namespace completion
