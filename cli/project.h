// The repository that a command works in, and the settings that hold there.
#pragma once

#include <filesystem>

#include "cli/command.h"
#include "lsp/settings/settings.h"

namespace cli {
// `--root`, or else the git root that encloses `folder`, or else the current folder.
[[nodiscard]] std::filesystem::path repository_root(
    const CommonFlags& flags, const std::filesystem::path& folder = std::filesystem::current_path());

// Logs the warnings and applies the log level. Unlike the server, a command throws for a bad value:
// whoever ran it is there to mend it.
[[nodiscard]] lsp::Settings settings_for(const CommonFlags& flags, const std::filesystem::path& root);
}  // namespace cli
