// Git's index: the list of tracked files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "context_builder/exclusion/rule_reader.h"

namespace context_builder {
struct TrackedFile {
  std::string path;  // From the top of the checkout. A sparse index lists a whole folder as one path that ends in `/`.
  std::string sparse_object;  // The raw id of its blob or tree if a sparse checkout omits it, and otherwise empty.
};

// Sorted by path. `id_bytes` is 20 for SHA-1 and 32 for SHA-256. Throws support::Error.
// libgit2 cannot read an index that is sparse, split or in SHA-256.
[[nodiscard]] std::vector<TrackedFile> read_git_index(const std::filesystem::path& git_folder, std::size_t id_bytes,
                                                      RuleReader& reader);
}  // namespace context_builder
