// Follows changes to the settings, to the workspace's folders and to the files on disk.
#include <algorithm>

#include "lsp/documents/uri.h"
#include "lsp/features/features.h"
#include "settings/settings.h"

namespace lsp {
void add_workspace_events(Router& router, Window& window, Assistant& assistant) {
  router.on<DidChangeConfiguration>([&](const DidChangeConfiguration::Params& params) {
    settings::merge_changes(window.editor_settings, params.settings);
    assistant.reconfigure();
  });

  router.on<DidChangeWorkspaceFolders>([&](const DidChangeWorkspaceFolders::Params& params) {
    window.remove_folders(params.removed_uris);
    window.add_folders(params.added_uris);
    assistant.reconfigure();
  });

  router.on<DidChangeWatchedFiles>([&](const DidChangeWatchedFiles::Params& params) {
    std::vector<std::filesystem::path> paths;
    for (const std::string& uri : params.uris) {
      if (auto path = file_path(uri)) paths.push_back(std::move(*path));
    }
    if (std::ranges::any_of(paths, settings::is_settings_file)) assistant.configure();
    assistant.workspace().files_changed(std::move(paths));
  });
}
}  // namespace lsp
