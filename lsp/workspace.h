// What one editor has told us: its folders, its documents and its settings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lsp/documents.h"
#include "lsp/invocation.h"
#include "lsp/protocol/methods.h"
#include "lsp/settings/assignment.h"

namespace lsp {
struct Workspace {
  ClientCapabilities capabilities;
  std::vector<std::filesystem::path> folders;
  Documents documents;
  std::vector<Assignment> editor_settings;
  Invocation invocation;  // Of the command that the editor started.

  // Folders that are not on this machine, or are there already, are passed over.
  void add_folders(const std::vector<std::string>& uris);
  void remove_folders(const std::vector<std::string>& uris);

  // The editor's name for a file that the index names by its canonical path, since a folder may be reached by a link.
  [[nodiscard]] std::string uri_of(const std::filesystem::path& file) const;
};
}  // namespace lsp
