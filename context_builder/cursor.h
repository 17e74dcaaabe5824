// A place in a text that is being edited, and the snippets of other text that are chosen for it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include "context_builder/document.h"

namespace context_builder {
struct Cursor {
  std::filesystem::path file;  // absolute, or any name for a text that is not on disk
  SharedText text;
  std::size_t offset = 0;  // in bytes
  // The bytes of `text` that the prompt shows anyway. Definitions in the rest of it may enter the working set.
  std::size_t shown_from = 0;
  std::size_t shown_to = std::string::npos;
  bool may_wait = true;  // For libraries to be read. A key may not.
};

// One file's part of the working set.
struct Snippet {
  std::filesystem::path file;
  std::string path;        // as the prompt names it
  std::string text;        // valid UTF-8, whole lines, each ending in LF
  std::size_t tokens = 0;  // header included
  bool is_library = false;

  bool operator==(const Snippet&) const = default;
};
}  // namespace context_builder
