// Chooses what one place of the cursor needs beyond the pack.
#pragma once

#include <vector>

#include "context_builder/budget.h"
#include "context_builder/cursor.h"
#include "context_builder/index/buffers.h"
#include "context_builder/index/graph.h"
#include "context_builder/index/saved_files.h"
#include "context_builder/pack.h"

namespace context_builder {
// `place` is that of the cursor's file, whose text has passed the exclusion rule.
[[nodiscard]] std::vector<Snippet> choose_working_set(const Graph& graph, SavedFiles& saved, Buffers& buffers,
                                                      const Place& place, const Cursor& cursor, const Budget& budget,
                                                      const Pack& in_use);
}  // namespace context_builder
