// Guesses that the output goes on as some earlier text did, and says how sure each guess is. It needs no model.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/token.h"

namespace engine {
// It predicts every token, drafted or not, so learning how often it is right costs no row.
class CopyDrafter {
 public:
  static constexpr std::size_t widest = 256;

  // `likely_output` is expected to be copied from its start. Without it, stretches of the prompt may be.
  CopyDrafter(std::span<const TokenId> prompt, std::span<const TokenId> likely_output);

  // Call with each token of the output.
  void follow(TokenId token);

  struct Guess {
    std::span<const TokenId> tokens;  // Valid until the next `follow`.
    std::vector<double> chances;      // For each, that it and all before it are right.
  };
  [[nodiscard]] Guess guess(std::size_t most) const;

 private:
  // Where the copy would go on, and on what evidence.
  struct Place {
    std::size_t next = 0;
    std::size_t matched = 0;  // Tokens before it that equal the output's last.
    bool is_near = false;     // To where the copy last left off.
    bool is_unique = false;   // No other place that matches as well goes on differently.
  };
  // Decayed counts, whose ratio scales the usual chance of a miss to this job.
  struct Misses {
    double seen = 0;
    double expected = 0;
  };

  void learn(bool missed);
  [[nodiscard]] std::optional<Place> search() const;
  [[nodiscard]] double remoteness(std::size_t next) const;
  [[nodiscard]] double chance_of_miss(const Place& place) const;
  [[nodiscard]] static double usual_chance_of_miss(const Place& place);
  [[nodiscard]] static std::size_t group_of(const Place& place);

  std::vector<TokenId> text_;  // The source, then the output.
  std::size_t source_size_;
  bool is_rewrite_;
  std::optional<std::size_t> left_off_;  // In the source, after the latest long copy.
  std::optional<Place> place_;
  std::array<Misses, 4> misses_{};
};
}  // namespace engine
