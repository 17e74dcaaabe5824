// Every file of a workspace, parsed and held at once, as only a benchmark needs them.
#pragma once

#include <vector>

#include "context_builder/syntax/source.h"
#include "context_builder/workspace_options.h"

namespace context_builder {
// In the order of the walk, without what the exclusion rule keeps out.
[[nodiscard]] std::vector<SharedSource> read_corpus(const WorkspaceOptions& workspace);
}  // namespace context_builder
