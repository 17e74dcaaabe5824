#include "context_builder/libraries/installation.h"

#include <algorithm>

#include "context_builder/size_limits.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace fs = std::filesystem;

std::optional<fs::path> ProjectFolder::find_above(std::initializer_list<std::string_view> names) const {
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    for (const std::string_view name : names) {
      if (std::error_code error; fs::exists(above / name, error)) return above / name;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> ProjectFolder::variable(const std::string& name) const {
  const auto found = variables.find(name);
  return found != variables.end() && found->second.starts_with('/') ? std::optional<fs::path>(found->second)
                                                                    : std::nullopt;
}

std::optional<fs::path> ProjectFolder::prefix_of(std::string_view program) const {
  const auto path = variables.find("PATH");
  if (path == variables.end()) return std::nullopt;
  for (const std::string_view bin : support::split(path->second, ':')) {
    std::error_code error;
    const fs::path real = bin.starts_with('/') ? fs::canonical(fs::path(bin) / program, error) : fs::path();
    if (real.parent_path().filename() == "bin") return real.parent_path().parent_path();
  }
  return std::nullopt;
}

std::unique_ptr<Installation> find_installation(languages::Ecosystem ecosystem, const ProjectFolder& project) {
  switch (ecosystem) {
    case languages::Ecosystem::python:
      return find_python(project);
    case languages::Ecosystem::node:
      return find_node(project);
    case languages::Ecosystem::go:
      return find_go(project);
    case languages::Ecosystem::rust:
      return find_rust(project);
    case languages::Ecosystem::c:
      return find_c(project);
    case languages::Ecosystem::none:
      break;
  }
  return nullptr;
}

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    entries.push_back(entry->path());
  std::ranges::sort(entries);
  return entries;
}

std::string small_text(const fs::path& file) { return clean_text(read_start(file, limits::file_bytes).value_or("")); }
}  // namespace context_builder
