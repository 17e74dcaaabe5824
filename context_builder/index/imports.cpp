// Turns each language's spelling of an import into a path, and matches it from its end.
#include "context_builder/index/imports.h"

#include <algorithm>

namespace context_builder {
namespace {
// A relative import gives an absolute path.
std::string path_of(std::string import, const Source& source) {
  const std::string_view separator = source.language->modules.separator;
  const bool names_a_file = separator != "." && languages::with_grammar(import) == source.language;
  if (separator.empty() || import.find('/') != std::string::npos || names_a_file) {
    if (languages::with_grammar(import) != nullptr) import = module_path(import);
  } else {
    const std::size_t dots = std::min(import.find_first_not_of('.'), import.size());
    import.erase(0, dots);
    for (auto at = import.find(separator); at != std::string::npos; at = import.find(separator, at)) {
      import.replace(at, separator.size(), "/");
    }
    for (std::size_t level = 0; level < dots; ++level) import.insert(0, level == 0 ? "./" : "../");
  }
  if (!import.starts_with('.')) return import;
  std::string path = (source.file.parent_path() / import).lexically_normal().string();
  if (path.ends_with('/')) path.pop_back();
  return last_part_of(path) == source.language->modules.folder_file ? std::string(folder_of(path)) : path;
}

std::size_t common_last_parts(std::string_view left, std::string_view right) {
  std::size_t parts = 0;
  for (; !left.empty() && !right.empty() && last_part_of(left) == last_part_of(right); ++parts) {
    left = folder_of(left);
    right = folder_of(right);
  }
  return parts;
}

std::vector<FileId> best_matches(const Graph& graph, const Source& source, std::string_view path) {
  std::vector<FileId> best;
  std::pair<std::size_t, std::size_t> best_fit;
  for (const FileId id : graph.modules_named(last_part_of(path))) {
    const std::string_view module = module_path(graph[id].file);
    if (graph[id].family != source.language->family) continue;
    const std::pair<std::size_t, std::size_t> fit{common_last_parts(module, path),
                                                  difference(folder_of(module), source.file.native()).before.begin};
    if (fit > best_fit) best.clear();
    best_fit = std::max(best_fit, fit);
    if (fit == best_fit) best.push_back(id);
  }
  return best;
}
}  // namespace

std::vector<FileId> imported_files(const Graph& graph, const Source& source) {
  std::vector<FileId> files;
  for (const std::string& import : source.outline().imports) {
    const std::string path = path_of(import, source);
    const std::vector<FileId> whole = best_matches(graph, source, path);
    files.insert(files.end(), whole.begin(), whole.end());
    // In `a.b.c`, the last part may be a name within the module.
    if (source.language->modules.separator.empty()) continue;
    const std::vector<FileId> holder = best_matches(graph, source, folder_of(path));
    files.insert(files.end(), holder.begin(), holder.end());
  }
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}
}  // namespace context_builder
