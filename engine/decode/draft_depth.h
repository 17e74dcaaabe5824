// Chooses how many tokens to draft, from the acceptance and the cost measured so far.
#pragma once

#include <cstddef>
#include <optional>

namespace engine {
// A round with k drafts yields 1 + p + … + p^k tokens, and costs 1 + k·c plain steps.
class DraftDepth {
 public:
  static constexpr std::size_t kDeepest = 4;

  struct Round {
    std::size_t drafted;
    std::size_t accepted;
    double seconds;
  };

  // The best depth, except that now and then it tries a neighbour, without which neither estimate could change.
  [[nodiscard]] std::size_t choose();
  // `previous` is the same job's round before, which ran at nearly the same context length.
  void record(const Round& round, const std::optional<Round>& previous);

 private:
  double accepted_ = 3;  // Decayed counts, whose ratio is p.
  double judged_ = 4;
  double draft_cost_ = 0.25;
  std::size_t rounds_ = 0;
};
}  // namespace engine
