// The stretches in which two versions' rows differ, and the rows in them that are the same after all.
#pragma once

#include <cstddef>
#include <vector>

#include "completion/refactor/rows.h"

namespace completion {
struct RowHunk {
  // Indices of the rows that are still to be explained, ascending.
  std::vector<std::size_t> old_rows;
  std::vector<std::size_t> new_rows;
  std::size_t old_end = 0;  // Past the whole stretch.
  std::size_t new_end = 0;
  bool adds_code = false;
  bool adds_comments = false;
  bool has_moved_rows = false;  // To another place, or to another indentation.
};

// Leaves out the rows that have only moved, been indented or had names changed. A new name is turned into the old one
// in the tokens of both versions, so that later comparisons overlook the renaming too.
[[nodiscard]] std::vector<RowHunk> unexplained_hunks(std::vector<Row>& old_rows, std::vector<Row>& new_rows);

// Whether the next row of code is indented further.
[[nodiscard]] bool opens_block(const std::vector<Row>& rows, std::size_t index);
}  // namespace completion
