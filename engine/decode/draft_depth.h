// Chooses how many tokens to draft, from the acceptance and the cost measured so far.
#pragma once

#include <cstddef>
#include <optional>

namespace engine {
// A round with k drafts yields 1 + p + … + p^k tokens, and costs 1 + k·c plain steps.
class DraftDepth {
 public:
  static constexpr std::size_t deepest = 4;

  struct Round {
    std::size_t drafted;
    std::size_t accepted;
    double seconds;
  };

  // The best depth, except that now and then it tries a neighbour, without which the cost could not be measured.
  [[nodiscard]] std::size_t choose();
  // At the best depth: the tokens to expect for each plain step's time.
  [[nodiscard]] double rate() const { return rate_at(best_depth()); }
  [[nodiscard]] double plain_steps(std::size_t depth) const { return 1 + static_cast<double>(depth) * draft_cost_; }
  // A draft that is less likely than this to be used does not pay for its row.
  [[nodiscard]] double least_chance() const { return draft_cost_; }
  // `previous` is the same job's round before, which ran at nearly the same context length.
  void record(const Round& round, const std::optional<Round>& previous);

 private:
  [[nodiscard]] double rate_at(std::size_t depth) const;
  [[nodiscard]] std::size_t best_depth() const;

  static constexpr double first_cost = 0.3;
  // The very first round touches its memory for the first time, so costs are compared only from this one on.
  static constexpr std::size_t first_trial = 2;

  double accepted_ = 0;  // Decayed counts, which give p.
  double judged_ = 0;
  double draft_cost_ = first_cost;
  double comparisons_ = 1;
  double trial_credit_ = 0;
  std::size_t rounds_ = 0;
};
}  // namespace engine
