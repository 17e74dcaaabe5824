// Takes out of the model's text what is not code, and what is there already.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "completion/suggest/trimming/surroundings.h"

namespace completion::trimming {
struct Cleaned {
  std::string text;
  bool ended = false;  // At a marker or fence: nothing that the model writes next can count.
  // How far the model takes the cursor's line to be indented, where it began the code afresh in a fence.
  std::optional<std::size_t> margin;
};

// Leaves valid UTF-8 with no CR, control character, spelled-out marker, Markdown fence or repeat of what was typed.
// `in_fence`: the prompt has opened one.
[[nodiscard]] Cleaned clean_up(std::string_view written, const Surroundings& around, bool in_fence);
}  // namespace completion::trimming
