// The one rule for which files may reach a prompt, applied to the paths of a workspace.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "context_builder/exclusion/folder_tree.h"
#include "context_builder/workspace_options.h"

namespace context_builder {
// Where a file lies in the workspace, and what its path alone says about it.
struct Place {
  std::filesystem::path file;  // canonical
  std::string path;            // as the prompt names it
  std::optional<Reason> excluded;
  bool may_be_read = false;  // from disk; otherwise only its open buffer counts
  bool is_inside = false;    // a workspace folder; otherwise it may enter no prompt but its own
};

// Whether git has written it for the user to put a commit's message in.
[[nodiscard]] bool is_commit_message(const std::filesystem::path& file);

// Safe to use from several threads.
class Exclusion {
 public:
  explicit Exclusion(const WorkspaceOptions& workspace);

  [[nodiscard]] const std::vector<Root>& roots() const { return roots_; }
  // Takes any path, through links or outside every root.
  [[nodiscard]] Place place(const std::filesystem::path& file);
  [[nodiscard]] bool excludes(const std::filesystem::path& file);
  // Whether foretype's own ignore files, `context.exclude` or its name keep a library's file out.
  [[nodiscard]] bool withholds_library(const std::filesystem::path& canonical_file);
  // The same as `place` for a path that may have become something else, and it is not remembered.
  [[nodiscard]] Place place_anew(const std::filesystem::path& file);
  // For a walk, which knows that `path` is canonical, and is a root or lies below one.
  [[nodiscard]] Place place_found(const std::filesystem::path& path, bool is_folder);
  // Cause and hint for a folder that is `Reason::undecided`.
  [[nodiscard]] std::string problem_in(const std::filesystem::path& folder);
  [[nodiscard]] std::string prompt_path(const std::filesystem::path& canonical_file) const;

  // Later verdicts follow the rules as they are now. That costs a few system calls for each folder asked about.
  void expire();
  // Likewise, but it reads every rule and resolves every link again.
  void forget();
  // Rises whenever a rule is found to have changed.
  [[nodiscard]] std::uint64_t version() const { return tree_.version(); }

 private:
  struct Known {
    Place place;
    std::vector<FolderTree::Folder*> folders;  // Its verdict rests on these.
    std::uint64_t version = 0;
  };

  [[nodiscard]] const Root* root_of(const std::filesystem::path& path) const;
  [[nodiscard]] const Known* still_true(const std::filesystem::path& file);
  [[nodiscard]] const Place& remembered(const std::filesystem::path& file);
  [[nodiscard]] Known place_as_spelled(const std::filesystem::path& file);
  [[nodiscard]] Known place_unsaved(const std::filesystem::path& name);
  [[nodiscard]] Known place_canonical(const std::filesystem::path& file);

  const std::vector<Root> roots_;
  std::mutex mutex_;
  FolderTree tree_;
  std::unordered_map<std::string, Known> files_;
};
}  // namespace context_builder
