// Combines the rules of the folders along a path, and keeps them in step with the disk.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "context_builder/exclusion/folder_rules.h"
#include "context_builder/exclusion/rules.h"

namespace context_builder {
struct Root {
  std::filesystem::path folder;    // canonical
  std::filesystem::path as_given;  // perhaps through a link
  bool buffers_only = false;       // the home folder or one above it
};

// Paths are absolute and normal. It is for one thread at a time, except for `version`.
//
// Not every editor reports changes to files, and looking at every folder would be too slow for a key. So after
// `expire`, each folder is compared with the disk once more, when a path through it is next asked about.
class FolderTree {
 public:
  struct Folder;

  // `patterns` are those of `context.exclude`. `roots` must outlive it.
  FolderTree(const std::vector<Root>& roots, const std::vector<std::string>& patterns);
  FolderTree(FolderTree&&) = delete;
  ~FolderTree();

  // The reference stays valid.
  [[nodiscard]] Folder& folder(const std::filesystem::path& path);
  // Compares it and the folders above it with the disk, unless that has been done since `expire`.
  void refresh(Folder& folder);

  // Why nothing in the folder may be read, and why a file directly in it may not.
  [[nodiscard]] std::optional<Reason> judge(Folder& folder);
  [[nodiscard]] std::optional<Reason> judge(Folder& folder, const std::filesystem::path& file);
  // The same for a library's file, which is read although git ignores it and its folder counts as generated.
  [[nodiscard]] bool withholds_library(Folder& folder, const std::filesystem::path& file);
  // Cause and hint, where the reason is `Reason::undecided`.
  [[nodiscard]] std::string problem_in(Folder& folder);

  void expire() { ++epoch_; }
  // Likewise, but the rules are read again even if their files seem unchanged.
  void distrust() { distrusted_in_ = ++epoch_; }
  // Rises whenever a rule is found to have changed.
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  struct Standing;

  const Standing& standing_of(Folder& folder);
  [[nodiscard]] Standing standing_within(const Folder& parent, const std::filesystem::path& path, bool is_folder) const;
  void enter(Folder& folder, Standing& standing) const;

  const std::vector<Root>& roots_;
  std::vector<Patterns> settings_;  // One list for each root.
  Patterns settings_outside_;       // For files outside every root.
  std::unordered_map<std::string, std::unique_ptr<Folder>> folders_;
  std::uint64_t epoch_ = 1;
  std::uint64_t distrusted_in_ = 1;
  std::atomic<std::uint64_t> version_ = 0;
};

// Whether it is the home folder or one above it.
[[nodiscard]] bool holds_home(const std::filesystem::path& folder);
}  // namespace context_builder
