// What a git checkout says about ignoring, besides the .gitignore files on disk.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "context_builder/exclusion/git_config.h"
#include "context_builder/exclusion/git_index.h"
#include "context_builder/exclusion/patterns.h"

namespace context_builder {
// Git's files are read directly. libgit2 refuses many repositories (partial, sparse, SHA-256, reftable, another
// user's), and the git program would run commands that an untrusted repository's config names. Paths are canonical, and
// lie at or below the top.
class Checkout {
 public:
  // Reads the checkout whose `.git` is in `top`. A failure is kept as its `problem`.
  explicit Checkout(std::filesystem::path top);

  // False for a `.git` folder that is no repository, which git passes over too.
  [[nodiscard]] bool is_repository() const { return is_repository_; }
  // Cause and hint, if its rules cannot be known.
  [[nodiscard]] const std::optional<std::string>& problem() const { return problem_; }
  [[nodiscard]] const RuleReader& sources() const { return reader_; }

  [[nodiscard]] bool ignores_case() const { return config_.ignores_case; }
  // By info/exclude and the user's excludes file, which count where no .gitignore has a matching pattern.
  [[nodiscard]] bool excludes(const std::string& path, bool is_folder) const;
  // Whether the file, or any file in the folder, is tracked. Git ignores no such file.
  [[nodiscard]] bool tracks(const std::string& path) const;
  // The folder's .gitignore, if a sparse checkout omits it: git still obeys it. Throws support::Error if it is needed
  // and cannot be read.
  [[nodiscard]] std::optional<Patterns> omitted_ignore_file(const std::filesystem::path& folder) const;

 private:
  void read();
  [[nodiscard]] std::string relative(const std::string& path) const;
  [[nodiscard]] const TrackedFile* first_from(const std::string& relative_path) const;

  std::filesystem::path top_;
  RuleReader reader_;
  bool is_repository_ = true;
  std::optional<std::string> problem_;
  GitFolders folders_;
  GitConfig config_;
  std::optional<Patterns> excludes_;
  std::vector<Patterns> possible_excludes_;
  std::vector<TrackedFile> tracked_;
};

// Of the repository, worktree or submodule that holds `folder`.
[[nodiscard]] std::optional<std::filesystem::path> head_file(const std::filesystem::path& folder);
}  // namespace context_builder
