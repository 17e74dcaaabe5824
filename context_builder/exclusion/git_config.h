// The few settings of git that bear on what it ignores.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "context_builder/exclusion/rule_reader.h"

namespace context_builder {
struct GitFolders {
  std::filesystem::path own;     // Holds HEAD and the index.
  std::filesystem::path common;  // Holds the objects, the config and info/exclude. It differs in a linked worktree.
};

struct GitConfig {
  std::filesystem::path excludes_file;  // May be relative to the top of the checkout, or empty.
  // Set under an `includeIf` condition that is not evaluated here. They apply as well, and can only leave out more.
  std::vector<std::filesystem::path> possible_excludes_files;
  bool ignores_case = false;
  bool is_sparse = false;
  bool uses_sha256 = false;
};

// Of the system, the user, the repository and the worktree, with all that they include. Throws support::Error.
[[nodiscard]] GitConfig read_git_config(const GitFolders& folders, RuleReader& reader);
}  // namespace context_builder
