// The settings of one editor's workspace, and of each folder in it that has a .foretype.toml of its own.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "completion/options.h"
#include "lsp/window.h"

namespace lsp {
// `earlier` stands in for files that have broken since. With `folder`, they are those of the files in it.
[[nodiscard]] settings::LoadedSettings settings_of(const Window& window,
                                                   const std::optional<settings::LoadedSettings>& earlier,
                                                   const std::optional<std::filesystem::path>& folder = std::nullopt);

class FolderOptions {
 public:
  struct Entry {
    std::optional<settings::LoadedSettings> settings;
    std::shared_ptr<const completion::Options> options;  // Null if they are the workspace's.
    std::vector<std::string> problems;                   // Those that the workspace's settings do not have.
  };

  explicit FolderOptions(const Window& window) : window_(window) {}

  // Reads the files again if they have changed. `common` are the workspace's settings.
  [[nodiscard]] const Entry& for_file(const std::filesystem::path& file, const settings::LoadedSettings& common);
  // Call it when the workspace's settings have been read again.
  void clear() { entries_.clear(); }

 private:
  const Window& window_;
  std::map<std::filesystem::path, Entry> entries_;
};
}  // namespace lsp
