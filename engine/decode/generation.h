// One job from its prompt to its last token, a step at a time.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "engine/decode/prefill.h"
#include "engine/decode/sampler.h"

namespace engine {
class Generation {
 public:
  // Throws support::Error for a job that the model cannot take. Both arguments must outlive the object.
  Generation(Runtime& runtime, const Job& job);

  // Runs about one op, and says whether there is more to do.
  bool advance();
  // Leaves the cache what was computed, and says how things stand. May come between any two steps.
  Outcome conclude();

  [[nodiscard]] const Prefill& prefill() const { return prefill_; }

 private:
  using Clock = std::chrono::steady_clock;

  Steps run();
  Steps draft_and_check();
  [[nodiscard]] std::size_t draft_count();
  void emit(std::span<const float> logits);
  // Leaves out the time that other jobs took.
  [[nodiscard]] double seconds_worked() const;

  Runtime& runtime_;
  const Job& job_;
  Sequence sequence_;
  Pass pass_;
  Prefill prefill_;
  Sampler sampler_;

  TokenId newest_ = 0;  // Sampled, and not yet in the sequence.
  Floats hidden_;       // Of the sequence's last token.
  std::optional<DraftDepth::Round> last_round_;
  std::optional<Finish> finish_;
  Stats stats_;
  const Clock::time_point started_ = Clock::now();
  std::optional<Clock::time_point> prefilled_;
  Clock::time_point step_started_;
  Clock::duration worked_{};
  Steps steps_;  // Last, since it refers to all the rest.
};
}  // namespace engine
