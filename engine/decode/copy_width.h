// Chooses how much of a copied guess to check in one round, from its chances and the cost measured so far.
#pragma once

#include <cstddef>
#include <span>

namespace engine {
// A round with k drafts costs 1 + c·k^0.87 plain steps. Rows get cheaper in bulk: they share the weights that are read,
// and on a mixture the set of experts touched stops growing.
class CopyWidth {
 public:
  // Near what a mixture costs on a few CPU cores, the dearest case. A GPU's first wide rounds bring it down.
  static constexpr double first_cost = 0.4;

  explicit CopyWidth(double cost = first_cost) : cost_(cost) {}

  struct Choice {
    std::size_t drafts = 0;
    double rate = 1;  // Expected tokens for each plain step's time.
  };
  // `chances[i]` is the chance that the first i + 1 drafts are all right.
  [[nodiscard]] Choice choose(std::span<const double> chances) const;

  // A round with so many drafts took as long as so many plain steps.
  void record(std::size_t drafts, double steps);
  [[nodiscard]] double plain_steps(std::size_t drafts) const;

 private:
  double cost_;
};
}  // namespace engine
