// The user's recent work: all that the pack depends on besides the saved files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace context_builder {
struct Focus {
  // Absolute paths of the open and lately edited files, the latest first.
  std::vector<std::filesystem::path> files;

  // One path a line, to be kept over a restart.
  [[nodiscard]] std::string to_text() const;
  // Takes any text: lines that are not absolute paths are dropped.
  [[nodiscard]] static Focus from_text(std::string_view text);

  bool operator==(const Focus&) const = default;
};
}  // namespace context_builder
