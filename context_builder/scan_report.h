// What the index holds, and what it left out.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace context_builder {
struct ScanReport {
  bool complete = false;  // false before the first scan ends, and after one that was stopped or failed
  std::size_t files = 0;
  std::size_t bytes = 0;
  std::size_t excluded = 0;  // files and folders that the exclusion rule keeps out
  // Sentences for the user, with cause and hint: a limit that was passed, a folder that could not be read.
  std::vector<std::string> problems;
  // The first of them that says why a whole folder gets no help, which the user would not expect.
  std::optional<std::string> unread_folder;
};
}  // namespace context_builder
