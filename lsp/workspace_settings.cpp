#include "lsp/workspace_settings.h"

#include <algorithm>

#include "settings/options.h"

namespace lsp {
settings::LoadedSettings settings_of(const Workspace& workspace, const std::optional<settings::LoadedSettings>& earlier,
                                     const std::optional<std::filesystem::path>& folder) {
  settings::SettingSources sources{.editor = workspace.editor_settings, .folder = folder};
  if (!workspace.folders.empty()) {
    sources.repository = workspace.folders.front();
    sources.other_repositories.assign(workspace.folders.begin() + 1, workspace.folders.end());
  }
  if (earlier) sources.earlier_files = earlier->files;
  return workspace.invocation.settings(std::move(sources));
}

const FolderOptions::Entry& FolderOptions::for_file(const std::filesystem::path& file,
                                                    const settings::LoadedSettings& common) {
  if (!file.is_absolute()) return entries_[""];
  Entry& entry = entries_[file.parent_path()];
  if (entry.settings && !entry.settings->sources.may_have_changed()) return entry;
  entry = {settings_of(workspace_, entry.settings ? entry.settings : common, file.parent_path())};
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
