// What one editor has told us: its folders, its documents and its settings.
#include "lsp/window.h"

#include <algorithm>

#include "lsp/documents/uri.h"

namespace lsp {
void Window::add_folders(const std::vector<std::string>& uris) {
  for (const std::string& uri : uris) {
    const auto path = file_path(uri);
    if (path && std::ranges::count(folders, *path) == 0) folders.push_back(*path);
  }
}

void Window::remove_folders(const std::vector<std::string>& uris) {
  for (const std::string& uri : uris) {
    if (const auto path = file_path(uri)) std::erase(folders, *path);
  }
}

std::string Window::uri_of(const std::filesystem::path& file) const {
  if (const OpenDocument* document = documents.with_path(file)) return document->uri;
  for (const std::filesystem::path& folder : folders) {
    std::error_code gone;
    const std::filesystem::path inner = file.lexically_relative(std::filesystem::canonical(folder, gone));
    if (gone || inner.empty() || *inner.begin() == "..") continue;
    const OpenDocument* document = documents.with_path(folder / inner);
    return document != nullptr ? document->uri : file_uri(folder / inner);
  }
  return file_uri("/" / file);
}
}  // namespace lsp
