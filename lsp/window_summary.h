// How things stand in one editor window, for `foretype status`.
#pragma once

#include <filesystem>
#include <vector>

#include "lsp/protocol/methods.h"
#include "settings/settings.h"

namespace lsp {
struct WindowSummary {
  std::vector<std::filesystem::path> folders;
  Status::Result status;
  std::vector<settings::SettingInForce> settings;  // Empty until the editor has said `initialized`.
};
}  // namespace lsp
