// Finds the rows of a text that have no counterpart after a rewrite.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "completion/refactor/rows.h"

namespace completion {
// One stretch in which the two versions differ. Rows are given by their index.
struct RowExchange {
  struct Lost {
    std::size_t row = 0;
    std::optional<std::string_view> part;  // If the rest of the row is still there.
  };
  std::vector<Lost> lost;            // Of the old rows, ascending.
  std::vector<std::size_t> changed;  // The new rows that are not simply old ones.
  std::vector<std::size_t> fresh;    // Those of them that are no version of an old one either.
};

// A row is not lost if it has moved, been indented, renamed or edited, or been spread over or merged into its
// neighbours. Only stretches that lose something are given.
[[nodiscard]] std::vector<RowExchange> find_lost_rows(std::vector<Row> old_rows, std::vector<Row> new_rows);
}  // namespace completion
