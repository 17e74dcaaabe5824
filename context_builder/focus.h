// The user's recent work: all that the pack depends on besides the saved files.
#pragma once

#include <filesystem>
#include <vector>

namespace context_builder {
struct Focus {
  // Absolute paths of the open and lately edited files, the latest first.
  std::vector<std::filesystem::path> files;

  bool operator==(const Focus&) const = default;
};
}  // namespace context_builder
