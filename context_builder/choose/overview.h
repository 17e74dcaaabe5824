// Sketches a whole repository in few tokens: its main files, and the main names in each.
#pragma once

#include <vector>

#include "context_builder/budget.h"
#include "context_builder/index/graph.h"
#include "context_builder/index/saved_files.h"
#include "context_builder/pack.h"

namespace context_builder {
// In the order of the paths. A piece's text is one name a line, and may be empty. It depends on the saved text alone.
[[nodiscard]] std::vector<Piece> choose_overview(const Graph& graph, SavedFiles& saved, const Budget& budget);
}  // namespace context_builder
