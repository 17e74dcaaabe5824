// Finds the lines of a check's output that may quote an excluded file.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "completion/check/failures.h"

namespace context_builder {
class CurrentFiles;
}

namespace completion {
// One answer for each line. A tool may print a path from any folder, so a path counts as an excluded file's if it can
// be the end of one. `folders` are the workspace's, and are walked.
[[nodiscard]] std::vector<bool> withheld_lines(std::span<const OutputLine> output,
                                               std::span<const std::filesystem::path> folders,
                                               const context_builder::CurrentFiles& files);
}  // namespace completion
