// Is it worth having suggestions on? Measured by typing functions of the user's own repository again.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "completion/options.h"
#include "completion/quality/estimate.h"
#include "completion/quality/typist.h"
#include "engine/engine.h"

namespace completion::quality {
struct TypingRun {
  Options options;
  Habit habit = Habit::by_line;
  bool pauses = true;  // Before the first key. Otherwise the whole body is typed on the first frame after a jump.
};

// Types the body once for each run, each time through a new Completer that has had time to warm its context. The index
// never sees the body, and nothing is written to disk. Throws support::Error if a request fails.
[[nodiscard]] std::vector<std::vector<Look>> type_body(const std::shared_ptr<engine::Engine>& engine,
                                                       const std::filesystem::path& root, const Body& body,
                                                       std::span<const TypingRun> runs);

// The sums over one body's looks.
struct Tally {
  explicit Tally(std::span<const Look> looks);

  double looks = 0;
  double shown = 0;
  double wholly_right = 0;
  double keys = 0;
  double written = 0;
  double wrong = 0;
};

// Intervals resample whole bodies, since the looks within one are not independent.
struct TypingScores {
  explicit TypingScores(std::span<const Tally> bodies);

  Estimate keys_saved;
  Estimate shown;
  Estimate wholly_right;  // Of those shown.
  Estimate wrong_per_character;
};

// How much more of the keys the first run saved than the second, on the same bodies.
[[nodiscard]] Estimate more_keys_saved(std::span<const Tally> first, std::span<const Tally> second);
}  // namespace completion::quality
