#include "cli/project.h"

#include <spdlog/spdlog.h>

#include <stdexcept>

#include "lsp/settings/options.h"

namespace cli {
std::filesystem::path repository_root(const CommonFlags& flags, const std::filesystem::path& folder) {
  if (flags.root) return *flags.root;
  for (std::filesystem::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    std::error_code unreadable;
    if (std::filesystem::exists(above / ".git", unreadable)) return above;  // A file, in a worktree or a submodule.
  }
  return std::filesystem::current_path();
}

lsp::Settings settings_for(const CommonFlags& flags, const std::filesystem::path& root) {
  const lsp::LoadedSettings loaded = lsp::load_settings({.repository = root, .flags = flags.settings});
  lsp::apply_log_level(loaded.values);
  for (const std::string& warning : loaded.warnings) spdlog::warn("{}", warning);
  if (!loaded.errors.empty()) throw std::runtime_error(loaded.errors.front());
  return loaded.values;
}
}  // namespace cli
