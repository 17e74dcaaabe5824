// What one editor window has told us: its folders, its documents and its settings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lsp/documents/documents.h"
#include "lsp/protocol/methods.h"
#include "settings/assignment.h"
#include "settings/invocation.h"

namespace lsp {
struct Window {
  ClientCapabilities capabilities;
  std::vector<std::filesystem::path> folders;
  Documents documents;
  std::vector<settings::Assignment> editor_settings;
  settings::Invocation invocation;  // Of the command that the editor started.

  // Folders that are not on this machine, or are there already, are passed over.
  void add_folders(const std::vector<std::string>& uris);
  void remove_folders(const std::vector<std::string>& uris);

  // The editor's name for a file that the index names by its canonical path, since a folder may be reached by a link.
  [[nodiscard]] std::string uri_of(const std::filesystem::path& file) const;
};
}  // namespace lsp
