// What one editor has told us: its folders, its documents and its settings.
#include "lsp/workspace.h"

#include <algorithm>

#include "lsp/uri.h"

namespace lsp {
void Workspace::add_folders(const std::vector<std::string>& uris) {
  for (const std::string& uri : uris) {
    const auto path = file_path(uri);
    if (path && std::ranges::count(folders, *path) == 0) folders.push_back(*path);
  }
}

void Workspace::remove_folders(const std::vector<std::string>& uris) {
  for (const std::string& uri : uris) {
    if (const auto path = file_path(uri)) std::erase(folders, *path);
  }
}
}  // namespace lsp
