// A request for a suggestion, and its answer.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "engine/job.h"

namespace completion {
// UTF-8 with LF line ends and no byte order mark.
using Text = std::shared_ptr<const std::string>;

struct Document {
  // An absolute path; or, for a buffer with no file, a relative name such as "Untitled-1".
  std::filesystem::path path;
  std::string language;  // As LSP names it, such as "python". May be empty.
  Text text;
};

struct Cursor {
  std::filesystem::path path;  // Of an open document.
  std::size_t offset = 0;      // Bytes into the text that it was last given.
};

// `text` takes the place of the bytes from `begin` up to `end`, which lie on the cursor's line. `begin` is the cursor;
// `end` is past it where the suggestion brings its own copy of the closers that end the line.
struct Suggestion {
  std::string text;  // Valid UTF-8 with LF line ends. Empty when there is nothing to offer.
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Answer {
  enum class Kind { done, cancelled, failed };

  Kind kind = Kind::done;
  Suggestion suggestion;
  std::optional<engine::Stats> stats;  // Absent if the request never reached the engine, as in an excluded file.
  std::string error;                   // Cause and mend, if it failed.
};
}  // namespace completion
