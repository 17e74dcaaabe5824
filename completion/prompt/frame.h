// The third layer of the prompt: the text on either side of the stretch that is being typed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "completion/prompt/format.h"

namespace completion {
// What editors type ahead of the cursor, and what ends a statement. The suffix leaves them out, so that they may come
// and go without changing it.
inline constexpr std::string_view closers_and_blanks = ")]}>\"'`;:, \t\n";

struct FrameLimits {
  std::size_t tokens = 0;  // Of prefix and suffix together.
  std::optional<std::size_t> lines_before;
  std::optional<std::size_t> lines_after;
  std::size_t tail_bytes = 0;  // How far before the cursor the anchor may lie.
  bool hides_closers = true;   // Only where the suggestion is trimmed afterwards, since the model writes them again.
};

struct Frame {
  std::string prefix;                 // Ends at the anchor.
  std::optional<std::string> suffix;  // None for a model that reads left to right.
  std::size_t anchor = 0;             // In the text that the frame was cut from.
  bool starts_file = false;
  bool ends_file = false;
  bool hides_closers = true;

  // The text from the anchor to the cursor, if the frame is still true of `text` and that is no longer than
  // `max_bytes`. Edits outside the frame do not matter. The work does not grow with the size of the text.
  [[nodiscard]] std::optional<std::string_view> tail(std::string_view text, std::size_t cursor,
                                                     std::size_t max_bytes) const;
  // The same prefix with the suffix of another cursor, if the prefix is still true of `text` and ends near enough.
  [[nodiscard]] std::optional<Frame> moved_to(const Format& format, std::string_view text, std::size_t cursor,
                                              const FrameLimits& limits) const;
};

// The anchor lies a line above the cursor, so that backspacing into that line only shortens the tail.
[[nodiscard]] Frame cut_frame(const Format& format, std::string_view text, std::size_t cursor,
                              const FrameLimits& limits);
}  // namespace completion
