// The rows of backticks around a block of code in Markdown.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "support/text/ascii.h"

namespace support {
inline constexpr std::string_view fence = "```";
inline constexpr std::size_t shortest_fence = fence.size();

[[nodiscard]] inline bool is_fence(std::string_view line) { return trim(line).starts_with(fence); }

// Backticks that nothing in `text` can close. Prose gets at least four, since it may be given a code block.
[[nodiscard]] inline std::string fence_for(std::string_view text, bool is_prose = false) {
  std::size_t longest = is_prose ? shortest_fence : shortest_fence - 1;
  std::size_t run = 0;
  for (const char byte : text) {
    run = byte == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  std::string ticks(longest + 1, '`');
  return ticks;
}
}  // namespace support
