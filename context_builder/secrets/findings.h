// What the searches for secrets have in common.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace context_builder {
struct Findings {
  std::vector<std::string_view> values;  // Views of the text, in any order. They may overlap.
  // The text opens a block, such as a private key, in which lines are secret although nothing near them says so.
  bool has_block = false;
};

// Values that have a known form, such as a provider's token or the password in a URL.
void find_known_formats(std::string_view text, Findings& findings);
// Values that are given to a name such as `password`. The file's name tells whether they need quotes.
void find_named_values(const std::filesystem::path& file, std::string_view text, Findings& findings);
// Private keys, and the data of Kubernetes secrets.
void find_blocks(std::string_view text, Findings& findings);

// Whether it changes between digits, capitals and small letters far more often than words and names do.
[[nodiscard]] bool looks_random(std::string_view value);
// Whether it only refers to a value that is kept elsewhere, as `${TOKEN}` and `{{ password }}` do.
[[nodiscard]] bool is_reference(std::string_view value);
// The lines after `position` that are indented further than the line that holds it, without their indentation.
[[nodiscard]] std::vector<std::string_view> lines_nested_under(std::string_view text, std::size_t position);

[[nodiscard]] inline std::size_t start_in(std::string_view text, std::string_view part) {
  return part.data() - text.data();
}
[[nodiscard]] inline std::size_t end_in(std::string_view text, std::string_view part) {
  return start_in(text, part) + part.size();
}
}  // namespace context_builder
