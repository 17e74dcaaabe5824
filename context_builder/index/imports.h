// Finds the files that a source imports, by their paths alone: no build system is asked.
#pragma once

#include <vector>

#include "context_builder/index/graph.h"
#include "context_builder/syntax/source.h"

namespace context_builder {
// Sorted, each once. Of the files whose path ends like an import, those that match most of it, and then the nearest.
[[nodiscard]] std::vector<FileId> imported_files(const Graph& graph, const Source& source);
}  // namespace context_builder
