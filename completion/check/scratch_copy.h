// A copy of a project in which a command can build and test, leaving the project as it is.
#pragma once

#include <filesystem>
#include <map>
#include <stop_token>
#include <string>

#include "completion/check/check.h"
#include "support/os/shell.h"

namespace completion {
// False for a folder that is not copied: version control's, a build's, or one of installed packages.
[[nodiscard]] bool holds_own_files(const std::filesystem::path& folder);

// Installed dependencies are linked, not copied. `.git` and caches are left out, and so are CMake's build folders,
// which would build the original sources. Its methods throw support::Error.
class ScratchCopy {
 public:
  using Texts = std::map<std::filesystem::path, Text>;  // By the path in the project. Null removes a file.

  // `root` is canonical.
  ScratchCopy(const std::filesystem::path& root, const CheckOptions& options, const std::stop_token& cancelled);

  // These files get these texts, with the line ends that they had, and any other is as the user sees it.
  void show(const Texts& texts);
  // The output names files by their paths in the project.
  [[nodiscard]] support::ShellResult run(const std::function<void(std::string_view)>& on_output) const;

 private:
  void copy_folder(const std::filesystem::path& from, const std::filesystem::path& to);
  void link_packages(const std::filesystem::path& from, const std::filesystem::path& to) const;
  void copy_link(const std::filesystem::path& from, const std::filesystem::path& to) const;
  void put(const std::filesystem::path& file, const Text& text) const;

  const std::filesystem::path root_;
  const CheckOptions& options_;
  const std::stop_token& cancelled_;
  const support::CommandFolder scratch_;
  const std::filesystem::path copy_ = scratch_.path() / root_.filename();
  std::uintmax_t bytes_ = 0;
  Texts shown_;
};
}  // namespace completion
