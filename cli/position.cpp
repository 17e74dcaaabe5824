#include "cli/position.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/input_file.h"
#include "cli/project.h"
#include "completion/text.h"
#include "context_builder/text/text.h"

namespace cli {
namespace {
namespace fs = std::filesystem;

Position parse_position(const std::string& word) {
  // From the right, since a file's name may hold colons.
  const std::size_t before_column = word.rfind(':');
  const std::size_t before_line = word.substr(0, before_column).rfind(':');
  if (before_line == std::string::npos || before_line == 0)
    throw UsageError("'" + word + "' is not a position", "write it as FILE:LINE:COL, such as src/main.py:12:5");
  Position position{.file = word.substr(0, before_line)};
  take_count(position.line, 1)(word.substr(before_line + 1, before_column - before_line - 1));
  take_count(position.column, 1)(word.substr(before_column + 1));
  return position;
}

std::size_t offset_of(const Position& position, std::string_view text) {
  const std::size_t lines = std::ranges::count(text, '\n') + 1;
  if (position.line > lines) {
    throw support::Error(fmt::format("line {} is past the end of {}", position.line, position.file.string()),
                         fmt::format("give a line from 1 to {}", lines));
  }
  std::size_t offset = completion::lines_down(text, 0, position.line - 1);
  const std::size_t end = completion::line_end(text, offset);
  for (std::size_t column = 1; column < position.column; ++column) {
    if (offset == end) {
      throw support::Error(fmt::format("column {} is past the end of line {} of {}", position.column, position.line,
                                       position.file.string()),
                           fmt::format("give a column from 1 to {}", column));
    }
    const std::size_t character = offset;
    while (offset < end && completion::character_start(text, offset) == character) ++offset;
  }
  return offset;
}
}  // namespace

fs::path absolute_file(const fs::path& file, const CommonFlags& flags) {
  const fs::path path = flags.root && !fs::exists(file) ? *flags.root / file : fs::absolute(file);
  return fs::weakly_canonical(path.parent_path()) / path.filename();
}

Parameter position_parameter(Position& into) {
  return {"POSITION", "FILE:LINE:COL", "The cursor; lines and characters count from 1",
          [&into](const std::string& word) { into = parse_position(word); }, true};
}

completion::CursorRequest place_at(const Position& position, const CommonFlags& flags) {
  const fs::path file = absolute_file(position.file, flags);
  const auto text = std::make_shared<const std::string>(context_builder::clean_text(read_input_file(file)));
  return {.folders = {repository_root(flags, file.parent_path())},
          .document = {.path = file, .text = text},
          .offset = offset_of(position, *text)};
}

Take take_file_lines(FileLines& into) {
  return [&into](const std::string& word) {
    const std::size_t colon = word.rfind(':');
    const std::string span = colon == std::string::npos ? "" : word.substr(colon + 1);
    into = {.file = word};
    std::error_code ignored;
    if (span.empty() || span.find_first_not_of("0123456789-") != std::string::npos || fs::exists(word, ignored)) return;

    auto& [first, last] = into.lines.emplace();
    const std::size_t dash = span.find('-');
    take_count(first, 1)(span.substr(0, dash));
    take_count(last, first)(dash == std::string::npos ? span : span.substr(dash + 1));
    into.file = word.substr(0, colon);
  };
}

std::pair<std::size_t, std::size_t> offsets_of(const FileLines& lines, std::string_view text) {
  if (!lines.lines) return {0, 0};
  const auto [first, last] = *lines.lines;
  const std::size_t count = support::Lines(text).count();
  if (last > count) {
    throw support::Error(fmt::format("line {} is past the end of {}", last, lines.file.string()),
                         fmt::format("give lines from 1 to {}", count));
  }
  return {completion::lines_down(text, 0, first - 1), completion::lines_down(text, 0, last)};
}
}  // namespace cli
