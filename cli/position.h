// The FILE:LINE:COL and FILE:FROM-TO arguments.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "cli/command.h"
#include "completion/suggest/one_shot.h"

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
[[nodiscard]] completion::CursorRequest place_at(const Position& position, const CommonFlags& flags);

struct FileLines {
  std::filesystem::path file;
  std::optional<std::pair<std::size_t, std::size_t>> lines;  // The first and the last, from 1.
};

// Takes FILE, FILE:LINE or FILE:FROM-TO.
[[nodiscard]] Take take_file_lines(FileLines& into);

// Where the lines begin and end in the file's text; twice 0 if none were named. Throws support::Error for lines that
// the text does not have.
[[nodiscard]] std::pair<std::size_t, std::size_t> offsets_of(const FileLines& lines, std::string_view text);

// Looks from the current folder and then from `--root`. A link in the last part stays as it is named: whether it may be
// read is for the exclusion rule to say.
[[nodiscard]] std::filesystem::path absolute_file(const std::filesystem::path& file, const CommonFlags& flags);
}  // namespace cli
