// Where a suggestion ends: with the line or the block, and before it echoes the file or itself.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "completion/options.h"
#include "completion/suggest/trimming/surroundings.h"

namespace completion::trimming {
struct Rules {
  Multiline multiline = Multiline::automatic;
  bool in_fence = false;       // The prompt has opened a Markdown fence.
  bool may_end_early = false;  // It may turn `unsure`, so no line is given while a bracket of its own is open.
  bool may_leave_function = true;
};

// Positions in the joined text. Each is the cursor, or the end of a line.
struct Extent {
  std::size_t end;   // Of the lines that belong to the suggestion so far.
  std::size_t sure;  // Of those that no later text can take back.
  bool is_final;     // No later text can belong to it.
};

// What the parser has said of some lines, so that each token does not ask again.
using Verdicts = std::map<std::string, Wholeness, std::less<>>;

// The last line counts as unfinished unless it ends in LF.
[[nodiscard]] Extent find_extent(const Joined& joined, const Surroundings& around, const Rules& rules,
                                 Verdicts& verdicts);

// If `line` ends by repeating itself over at least `least_bytes`: where the first repeat begins.
[[nodiscard]] std::optional<std::size_t> find_loop(std::string_view line, std::size_t least_bytes);
}  // namespace completion::trimming
