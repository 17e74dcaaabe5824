// Where one project's libraries are installed, and how its language imports them. Nothing is ever run to find out.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/workspace_options.h"
#include "languages/language.h"

namespace context_builder {
// One name that a file binds by importing or exporting it.
struct Import {
  std::string name;                  // Empty where all of the module's names are bound.
  std::string module;                // Empty for the file itself, which gives one of its own names another.
  std::vector<std::string> members;  // The way from the module to what is bound.
};

// The files of one module. None is read unless it really lies below `root`.
struct ModuleFiles {
  std::filesystem::path root;  // The prompt names the files from here.
  std::vector<std::filesystem::path> files;
  bool is_standard = false;  // Of the language itself, which every model knows.
};

// The file that imports, and its module if it is a library's.
struct Importer {
  std::filesystem::path file;
  const ModuleFiles* library = nullptr;
};

// Immutable. `locate` looks at the disk, and gives nothing for a module of the project itself.
class Installation {
 public:
  virtual ~Installation() = default;

  // `code` has no comments.
  [[nodiscard]] virtual std::vector<Import> imports_in(std::string_view code) const = 0;
  [[nodiscard]] virtual std::optional<ModuleFiles> locate(const std::string& module, const Importer& from) const = 0;
  // How a module's own file would import its submodule, where a member of a module may be one.
  [[nodiscard]] virtual std::optional<std::string> submodule(const std::string& /*name*/) const { return std::nullopt; }
  // The same for any two that find the same modules.
  [[nodiscard]] virtual std::string identity() const = 0;
};

// The folder of a source file, and the workspace's folder that holds it.
struct ProjectFolder {
  std::filesystem::path folder;
  std::filesystem::path root;
  const LibraryVariables& variables;

  // The nearest of these names in `folder` or above it.
  [[nodiscard]] std::optional<std::filesystem::path> find_above(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] std::optional<std::filesystem::path> variable(const std::string& name) const;
  // The folder above the `bin` in which the first such program on the path really is.
  [[nodiscard]] std::optional<std::filesystem::path> prefix_of(std::string_view program) const;
};

[[nodiscard]] std::unique_ptr<Installation> find_installation(languages::Ecosystem ecosystem,
                                                              const ProjectFolder& project);
[[nodiscard]] std::unique_ptr<Installation> find_python(const ProjectFolder& project);
[[nodiscard]] std::unique_ptr<Installation> find_node(const ProjectFolder& project);
[[nodiscard]] std::unique_ptr<Installation> find_go(const ProjectFolder& project);
[[nodiscard]] std::unique_ptr<Installation> find_rust(const ProjectFolder& project);
[[nodiscard]] std::unique_ptr<Installation> find_c(const ProjectFolder& project);

// These take a failure for absence.
[[nodiscard]] bool is_file(const std::filesystem::path& path);
[[nodiscard]] bool is_folder(const std::filesystem::path& path);
// Sorted.
[[nodiscard]] std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);
// Of a manifest or the like.
[[nodiscard]] std::string small_text(const std::filesystem::path& file);
}  // namespace context_builder
