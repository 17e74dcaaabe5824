// The spots at which the next request is likely to come, and how far their warming has got.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "completion/prompt/chain.h"
#include "completion/warm/mailbox.h"

namespace completion {
// Where typing may begin after the cursor has rested at `spot`: there, at the line's end or below it, on a new line
// above, after the blanks that follow the cursor, and after the next character. Each has another suffix, and so needs a
// chain of its own.
[[nodiscard]] std::vector<Spot> spots_around(const Spot& spot);

class Rests {
 public:
  enum class Kind { cursor, next_edit };  // In the order of their turns.

  // They lie in one file, take the place of the earlier ones of their kind, and are due from `from` on.
  void replace(Kind kind, std::vector<Spot> spots, Clock::time_point from);
  void clear() { lanes_ = {}; }
  void forget(const std::filesystem::path& file);
  // Makes every spot due again.
  void rewind();

  // Null if none is left.
  [[nodiscard]] const Spot* next() const;
  [[nodiscard]] Clock::time_point due_from() const { return from_; }
  void pass_next();

 private:
  struct Lane {
    std::vector<Spot> spots;
    std::size_t passed = 0;

    [[nodiscard]] bool has_more() const { return passed < spots.size(); }
  };

  std::array<Lane, 2> lanes_;
  Clock::time_point from_;
};
}  // namespace completion
