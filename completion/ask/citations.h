// Finds the places that an answer cites, and checks that each exists.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "completion/ask/ask.h"
#include "context_builder/retrieval/current_files.h"
#include "context_builder/syntax/source.h"

namespace completion {
struct Citations {
  std::vector<Reference> found;
  std::vector<std::string> invented;  // Spellings of files or lines that do not exist, or may not be shown.
};

// Reads `path:12`, `path:12-20`, `path:12:5`, `path#L12-L20`, "path, lines 12 to 20" and "line 12 of path". A path is
// absolute, as the prompt names it, or the end of one such. If several files end so, it must fit just one of `shown`.
// `in_view` may be cited even if it lies outside the workspace, and may be null.
[[nodiscard]] Citations check_citations(std::string_view answer, const context_builder::CurrentFiles& files,
                                        std::span<const std::filesystem::path> shown,
                                        const context_builder::SharedSource& in_view);
}  // namespace completion
