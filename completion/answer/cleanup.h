// Takes out of the model's text what is not code, and what is there already.
#pragma once

#include <string>
#include <string_view>

#include "completion/answer/surroundings.h"

namespace completion {
struct Cleaned {
  std::string text;
  bool ended = false;  // At a marker or fence: nothing that the model writes next can count.
};

// Leaves valid UTF-8 with no CR, control character, spelled-out marker or Markdown fence, and drops a repeat of the
// line's indentation or of all that was typed on it.
[[nodiscard]] Cleaned clean_up(std::string_view written, const Surroundings& around);
}  // namespace completion
