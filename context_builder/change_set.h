// What a job wants changed in a workspace. It travels unchanged from the job to the editor.
#pragma once

#include <filesystem>
#include <vector>

#include "context_builder/document.h"
#include "support/text/edits.h"

namespace context_builder {
struct FileChange {
  std::filesystem::path path;
  SharedText base;  // The version that the edits were made for. Null for a file that is to be created.
  std::vector<support::Edit> edits;
};

// It names no file twice.
using ChangeSet = std::vector<FileChange>;
}  // namespace context_builder
