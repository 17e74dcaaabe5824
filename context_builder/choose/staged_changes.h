// The context of a commit message: the changes that are staged for it.
#pragma once

#include <filesystem>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/cursor.h"
#include "context_builder/exclusion/exclusion.h"

namespace context_builder {
// A masked patch for each file that is not excluded. Each gets a fair share of the budget, and a longer one is cut.
// Nothing for a repository that libgit2 cannot open.
[[nodiscard]] std::vector<Snippet> staged_changes(const std::filesystem::path& message_file, Exclusion& exclusion,
                                                  const Budget& budget);
}  // namespace context_builder
