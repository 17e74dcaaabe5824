#include "lsp/window_settings.h"

#include <algorithm>

#include "settings/options.h"

namespace lsp {
settings::LoadedSettings settings_of(const Window& window, const std::optional<settings::LoadedSettings>& earlier,
                                     const std::optional<std::filesystem::path>& folder) {
  settings::SettingSources sources{.editor = window.editor_settings, .folder = folder};
  if (!window.folders.empty()) {
    sources.repository = window.folders.front();
    sources.other_repositories.assign(window.folders.begin() + 1, window.folders.end());
  }
  if (earlier) sources.earlier_files = earlier->files;
  return window.invocation.settings(std::move(sources));
}

const FolderOptions::Entry& FolderOptions::for_file(const std::filesystem::path& file,
                                                    const settings::LoadedSettings& common) {
  if (!file.is_absolute()) return entries_[""];
  Entry& entry = entries_[file.parent_path()];
  if (entry.settings && !entry.settings->sources.may_have_changed()) return entry;
  entry = {settings_of(window_, entry.settings ? entry.settings : common, file.parent_path())};
  const settings::LoadedSettings& own = *entry.settings;
  if (own.values != common.values)
    entry.options = std::make_shared<const completion::Options>(settings::completion_options(own.values));
  for (const auto list : {&settings::LoadedSettings::errors, &settings::LoadedSettings::warnings}) {
    std::ranges::copy_if(own.*list, std::back_inserter(entry.problems),
                         [&](const std::string& problem) { return std::ranges::count(common.*list, problem) == 0; });
  }
  return entry;
}
}  // namespace lsp
