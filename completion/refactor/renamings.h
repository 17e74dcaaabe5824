// Infers which names a rewrite has changed.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "completion/refactor/hunks.h"

namespace completion {
// The old name for each new one.
[[nodiscard]] std::map<std::string_view, std::string_view> find_renamings(const std::vector<RowHunk>& hunks,
                                                                          const std::vector<Row>& old_rows,
                                                                          const std::vector<Row>& new_rows);
}  // namespace completion
