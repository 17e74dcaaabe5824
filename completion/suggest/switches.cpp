#include "completion/suggest/switches.h"

#include <algorithm>

#include "completion/suggest/trimming/surroundings.h"
#include "context_builder/exclusion/patterns.h"
#include "languages/language.h"

namespace completion {
namespace fs = std::filesystem;

bool Switches::are_off_at(const Spot& spot) {
  const Document& document = spot.document;
  const languages::Language& language = languages::identify(document.language, document.path);
  const auto is_its_name = [&](const std::string& name) {
    return name == document.language || language.is_named(name);
  };
  if (std::ranges::any_of(options_.disabled_languages, is_its_name)) return true;
  if (!options_.disabled_paths.empty()) {
    if (!matched_.contains(document.path)) matched_[document.path] = matches_a_pattern(document.path);
    if (matched_[document.path]) return true;
  }
  return !options_.in_comments && trimming::Surroundings(document, spot.offset).zone == trimming::Zone::comment;
}

// Patterns are read from the top of each folder that holds the file. Any other file is matched by its name,
// and by the patterns that are absolute paths.
bool Switches::matches_a_pattern(const fs::path& file) const {
  const auto matches = [&](const fs::path& top, const fs::path& below) {
    return context_builder::Patterns::as_meant(top, options_.disabled_paths).cover(top / below);
  };

  std::error_code error;
  const fs::path real_file = file.is_absolute() ? fs::weakly_canonical(file, error) : fs::path();
  bool is_in_a_folder = false;
  for (const fs::path& folder : folders_) {
    const fs::path top = fs::canonical(folder, error);
    const fs::path below = real_file.lexically_relative(top);
    if (error || below.empty() || *below.begin() == "..") continue;
    if (matches(top, below)) return true;
    is_in_a_folder = true;
  }
  if (is_in_a_folder || !file.has_filename()) return false;
  return matches("/", file.filename()) ||
         (file.is_absolute() &&
          context_builder::Patterns::as_meant(real_file, options_.disabled_paths).cover(real_file));
}
}  // namespace completion
