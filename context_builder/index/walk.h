// Lists the files of a workspace that their paths do not exclude.
#pragma once

#include <cstddef>
#include <filesystem>
#include <stop_token>
#include <vector>

#include "context_builder/exclusion/exclusion.h"
#include "context_builder/scan_report.h"

namespace context_builder {
struct Listing {
  std::vector<Place> files;
  std::vector<std::filesystem::path> checkouts;  // folders that hold a `.git`: submodules and worktrees too
};

// Goes level by level in the order of names, so the same tree gives the same list and a limit cuts off the deepest
// folders. Follows no link. Adds what it left out, and why, to `report`.
[[nodiscard]] Listing walk(Exclusion& exclusion, std::size_t max_files, const std::stop_token& stop,
                           ScanReport& report);
}  // namespace context_builder
