// A request for the next edit, and what is offered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "completion/options.h"
#include "engine/job.h"
#include "support/text/edits.h"

namespace completion::next_edit {
enum class Origin { rename, repeat, import, argument, model };

struct Problem {
  std::filesystem::path file;  // An open document's path.
  std::uint32_t line = 0;
  std::string message;
};

struct Request {
  std::filesystem::path file;  // An open document's path.
  std::size_t offset = 0;
  bool may_leave_file = true;
  std::vector<Problem> problems;  // Diagnostics that the latest edits have caused.
  Options options;
};

// It is placed by lines, since it was made for a text whose secrets are masked.
struct Offer {
  std::string id;
  Origin origin = Origin::rename;
  std::filesystem::path file;  // An open document's path, or else a canonical one.
  std::uint32_t first_line = 0;
  std::string old_lines;  // All that the edit touches, without the last line end.
  support::Edit edit;     // Within those.

  // The edit within the lines that the editor has there. Nothing if they have changed, or it would touch a secret.
  [[nodiscard]] std::optional<support::Edit> edit_within(std::string_view lines) const;
};

struct Answer {
  std::optional<Offer> offer;
  std::optional<engine::Stats> stats;  // Of all the model's jobs together, if it was asked.
  std::string error;                   // Cause and hint.
};
}  // namespace completion::next_edit
