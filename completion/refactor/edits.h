// Changes to a text: finding them, and carrying them over to a text that moved on meanwhile.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "completion/text.h"

namespace completion {
// The fewest changed lines that turn one text into the other. Each edit is a hunk: it covers whole lines with their LF,
// except at the end of a text that lacks a final one. They ascend, and no two of them touch, so any subset applies.
[[nodiscard]] std::vector<Edit> edits_between(std::string_view before, std::string_view after);

struct RebasedEdit {
  enum class State { open, applied, conflict };  // `applied`: the user has made the very same change.
  State state = State::open;
  Edit edit;  // Against the current text. For a conflict, it begins where the user's change does.
};

// What has become of each of these hunks, which were made against `original`.
[[nodiscard]] std::vector<RebasedEdit> rebase(std::string_view original, std::span<const Edit> edits,
                                              std::string_view current);

// The same edits, against `current` where they were against `original`. Throws support::Error, which names the line, if
// `current` has changed any line that they change.
[[nodiscard]] std::vector<Edit> carry_over(std::string_view original, std::span<const Edit> edits,
                                           std::string_view current);
}  // namespace completion
