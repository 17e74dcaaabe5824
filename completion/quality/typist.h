// A simulated user who types a known text with suggestions on, and counts the keys.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "completion/quality/bodies.h"
#include "completion/suggestion.h"

namespace completion::quality {
// Before each word the typist looks at the suggestion. One key takes all of it if it is right, or else one key each its
// right first lines. Indentation is free.
enum class Habit {
  by_line,
  by_word,      // One key each also takes the right words after those lines.
  auto_paired,  // As `by_line`, in an editor that types the closer of each bracket and quote.
};

struct Look {
  std::string wanted;  // The rest of the body.
  std::string offered;
  std::string taken;
  std::size_t keys = 0;     // That were pressed after this look.
  std::size_t written = 0;  // The keys that the same text takes with no help.
  std::size_t wrong = 0;    // Likewise, for what was offered and not taken.
  double seconds = 0;
};

// Gives the suggestion for a whole text with the cursor at an offset.
using Suggest = std::function<Suggestion(std::string text, std::size_t cursor)>;

[[nodiscard]] std::vector<Look> retype(const Body& body, Habit habit, const Suggest& suggest);
}  // namespace completion::quality
