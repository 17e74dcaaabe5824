// The two things that libgit2 is asked: what is ignored, and where a checkout keeps its HEAD.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct git_repository;

namespace context_builder {
// The ignore files of one folder and those below it. Not for use by two threads at once.
class IgnoreRules {
 public:
  // With the rules of the checkout that holds `folder`, if there is one and it does not ignore the folder itself.
  [[nodiscard]] static IgnoreRules of_checkout(const std::filesystem::path& folder);
  // With `patterns`, one a line, as if they stood in an ignore file of `folder`.
  [[nodiscard]] static IgnoreRules with_patterns(const std::filesystem::path& folder, const std::string& patterns);

  // `path` is canonical and below the folder. Whatever libgit2 cannot judge counts as ignored.
  [[nodiscard]] bool ignores(const std::filesystem::path& path, bool is_folder) const;

 private:
  explicit IgnoreRules(git_repository* repository);

  std::unique_ptr<git_repository, void (*)(git_repository*)> repository_;
};

// Of the repository, worktree or submodule that holds `folder`.
[[nodiscard]] std::optional<std::filesystem::path> head_file(const std::filesystem::path& folder);
}  // namespace context_builder
