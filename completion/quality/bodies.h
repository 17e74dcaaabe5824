// Chooses function bodies of a repository, for a simulated typist to write again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "context_builder/workspace_options.h"

namespace completion::quality {
struct Body {
  std::filesystem::path file;
  std::string name;  // Of the file, as the prompt names it.
  std::string before;
  std::string
      text;  // From its first character that is not blank to the end of its last line. A docstring stays before.
  std::string after;
};

// Up to `count` bodies of 3 to 10 lines with no comment, from outside tests, examples and documentation. The same tree
// and seed give the same bodies, and a smaller count gives the first of them.
[[nodiscard]] std::vector<Body> choose_bodies(const context_builder::WorkspaceOptions& workspace, std::size_t count,
                                              std::uint64_t seed);
}  // namespace completion::quality
