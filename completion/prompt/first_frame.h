// How much a prompt may hold after the pack when a request has to wait for all of that.
#pragma once

#include <cstddef>
#include <deque>

#include "engine/job.h"

namespace completion {
// In tokens, of the frame and the working set together. Below the smallest, Granite loses 2 points of keys saved.
inline constexpr std::size_t smallest_first_frame = 320;
inline constexpr std::size_t largest_first_frame = 520;

// Follows the speed of the latest jobs, which shows the depth of the pack and the machine's load as they are now.
class FirstFrame {
 public:
  // For a job that has computed its whole prompt.
  void note(const engine::Stats& stats);
  // What can be answered in about 300 ms, within the bounds above. Until a job has been timed, it is the largest.
  [[nodiscard]] std::size_t tokens() const;
  // The same for any time to compute them, and without the bounds.
  [[nodiscard]] std::size_t tokens_within(double ms) const;

 private:
  std::deque<double> ms_per_token_;  // The latest first.
};
}  // namespace completion
