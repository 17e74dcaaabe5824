// A focus as plain text, and back.
#include "context_builder/focus.h"

#include <sstream>

namespace context_builder {
std::string Focus::to_text() const {
  std::string text;
  for (const std::filesystem::path& file : files) text += file.string() + '\n';
  return text;
}

Focus Focus::from_text(std::string_view text) {
  Focus focus;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (std::filesystem::path(line).is_absolute()) focus.files.emplace_back(line);
  }
  return focus;
}
}  // namespace context_builder
