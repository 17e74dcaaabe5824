// Changes to a text: finding them, applying them, and carrying them over to a text that moved on meanwhile.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace completion {
// From `begin` up to `end`, in bytes.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view of(std::string_view text) const { return text.substr(begin, end - begin); }
  bool operator==(const ByteRange&) const = default;
};

// One hunk: `text` takes the place of the bytes from `begin` up to `end`. It covers whole lines with their LF, except
// at the end of a text that lacks a final one. A list of edits ascends, and no two of them touch, so any subset
// applies.
struct Edit {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;

  bool operator==(const Edit&) const = default;
};

// The fewest changed lines that turn one text into the other.
[[nodiscard]] std::vector<Edit> edits_between(std::string_view before, std::string_view after);

[[nodiscard]] std::string apply_edits(std::string_view text, std::span<const Edit> edits);

// The same edits, against `current` where they were against `original`. Throws support::Error, which names the line, if
// `current` has changed any line that they change.
[[nodiscard]] std::vector<Edit> carry_over(std::string_view original, std::span<const Edit> edits,
                                           std::string_view current);
}  // namespace completion
