#include "completion/prompt/first_frame.h"

#include <algorithm>

namespace completion {
void FirstFrame::note(const engine::Stats& stats) {
  // The few tokens of a key take as long as reading the weights, which says nothing of a batch.
  constexpr std::size_t least_batch = 128;
  constexpr std::size_t most_timings = 4;
  if (stats.computed_tokens < least_batch || stats.prefill_ms <= 0) return;
  ms_per_token_.push_front(stats.prefill_ms / static_cast<double>(stats.computed_tokens));
  if (ms_per_token_.size() > most_timings) ms_per_token_.pop_back();
}

std::size_t FirstFrame::tokens() const {
  constexpr double prompt_ms = 250;  // The rest of the 300 is for the first words.
  return std::clamp(tokens_within(prompt_ms), smallest_first_frame, largest_first_frame);
}

std::size_t FirstFrame::tokens_within(double ms) const {
  if (ms_per_token_.empty()) return largest_first_frame;
  // The quickest counts, since a job's time includes that of the jobs to which it gave way.
  return static_cast<std::size_t>(std::min<double>(ms / std::ranges::min(ms_per_token_), INT32_MAX));
}
}  // namespace completion
