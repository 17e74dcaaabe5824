// The one rule for what may reach a prompt, applied to the files of a workspace.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "context_builder/exclusion/git.h"
#include "context_builder/exclusion/rules.h"
#include "context_builder/workspace.h"

namespace context_builder {
struct Root {
  std::filesystem::path folder;    // canonical
  std::filesystem::path as_given;  // perhaps through a link
  bool buffers_only = false;       // the home folder or one above it
};

// Where a file lies in the workspace, and what its path alone says about it.
struct Place {
  std::filesystem::path file;  // canonical
  std::string path;            // as the prompt names it
  std::optional<Reason> excluded;
  bool may_be_read = false;  // from disk; otherwise only its open buffer counts
};

[[nodiscard]] std::optional<Reason> judge_text(std::string_view text);
[[nodiscard]] bool is_ignore_file(const std::filesystem::path& file);

// Safe to use from several threads. It remembers its verdicts until `forget`.
class Exclusion {
 public:
  explicit Exclusion(const Workspace& workspace);

  [[nodiscard]] const std::vector<Root>& roots() const { return roots_; }
  // Takes any path, through links or outside every root.
  [[nodiscard]] Place place(const std::filesystem::path& file);
  // The same for a path that may have become something else, and it is not remembered.
  [[nodiscard]] Place place_anew(const std::filesystem::path& file);
  // For a walk, which knows that `path` is canonical and below a root.
  [[nodiscard]] Place place_found(const std::filesystem::path& path, bool is_folder);
  [[nodiscard]] std::string prompt_path(const std::filesystem::path& canonical_file) const;
  // Call when an ignore file may have changed.
  void forget();

 private:
  [[nodiscard]] const Root* root_of(const std::filesystem::path& path) const;
  [[nodiscard]] Place place_as_spelled(const std::filesystem::path& file);
  [[nodiscard]] Place place_canonical(const std::filesystem::path& path, bool is_folder);
  [[nodiscard]] std::optional<Reason> judge(const std::filesystem::path& path, bool is_folder, const Root* root);
  [[nodiscard]] const IgnoreRules* rules_within(const std::filesystem::path& folder, const Root* root);
  [[nodiscard]] const IgnoreRules* patterns_of(const Root& root);

  std::vector<Root> roots_;
  std::string patterns_;

  std::mutex mutex_;
  std::unordered_map<std::string, Place> files_;
  std::unordered_map<std::string, std::optional<Reason>> folders_;
  std::unordered_map<std::string, std::shared_ptr<const IgnoreRules>> rules_by_folder_;
  std::map<const Root*, std::optional<IgnoreRules>> patterns_by_root_;
};
}  // namespace context_builder
