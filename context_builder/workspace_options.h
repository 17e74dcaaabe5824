// The folders that the user works in, and what to leave out of them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace context_builder {
// The environment variables that say where libraries are installed.
using LibraryVariables = std::map<std::string, std::string>;

struct WorkspaceOptions {
  std::vector<std::filesystem::path> folders;  // of the home folder and `/`, only open buffers are read
  std::vector<std::string> exclude;            // gitignore-style patterns
  std::optional<LibraryVariables> libraries;   // without them, no library is read
  std::size_t max_files = 50'000;

  auto operator<=>(const WorkspaceOptions&) const = default;
};
}  // namespace context_builder
