// The FILE:LINE:COL argument.
#pragma once

#include <cstddef>
#include <filesystem>

#include "cli/command.h"
#include "completion/one_shot.h"

namespace cli {
// Both count from 1. The column counts characters, a tab as one; the cursor is before that character.
struct Position {
  std::filesystem::path file;
  std::size_t line = 1;
  std::size_t column = 1;
};

[[nodiscard]] Parameter position_parameter(Position& into);

// Reads the file, which is looked for from the current folder and then from `--root`. The one folder of the result is
// its repository. Throws support::Error for a position that the file does not have.
[[nodiscard]] completion::Place place_at(const Position& position, const CommonFlags& flags);
}  // namespace cli
