// Thin calls into libgit2.
#include "context_builder/exclusion/git.h"

#include <git2.h>
#include <git2/sys/repository.h>

#include "support/error.h"

namespace context_builder {
namespace {
void start_libgit2() { [[maybe_unused]] static const int started = git_libgit2_init(); }

void require(int status, const std::filesystem::path& folder) {
  if (status >= 0) return;
  const git_error* error = git_error_last();
  throw support::Error("cannot read the ignore rules of " + folder.string() + ": " + (error ? error->message : "?"),
                       "check that the folder exists and may be read");
}
}  // namespace

IgnoreRules::IgnoreRules(git_repository* repository) : repository_(repository, git_repository_free) {}

IgnoreRules IgnoreRules::of_checkout(const std::filesystem::path& folder) {
  start_libgit2();
  git_repository* repository = nullptr;
  if (git_repository_open_ext(&repository, folder.c_str(), 0, nullptr) == 0) {
    IgnoreRules rules(repository);
    const char* top = git_repository_workdir(repository);
    const std::string inside = (folder / "").string();
    if (top != nullptr && inside.starts_with(top) && (inside == top || !rules.ignores(folder, true))) return rules;
  }
  return with_patterns(folder, "");
}

IgnoreRules IgnoreRules::with_patterns(const std::filesystem::path& folder, const std::string& patterns) {
  start_libgit2();
  // A repository that exists only in memory reads the folder's ignore files like any other.
  git_repository* repository = nullptr;
  require(git_repository_new(&repository), folder);
  IgnoreRules rules(repository);
  require(git_repository_set_workdir(repository, folder.c_str(), 0), folder);
  require(git_ignore_add_rule(repository, patterns.c_str()), folder);
  return rules;
}

bool IgnoreRules::ignores(const std::filesystem::path& path, bool is_folder) const {
  const std::string_view top = git_repository_workdir(repository_.get());
  const std::string relative = path.native().substr(top.size()) + (is_folder ? "/" : "");
  int ignored = 0;
  return git_ignore_path_is_ignored(&ignored, repository_.get(), relative.c_str()) < 0 || ignored != 0;
}

std::optional<std::filesystem::path> head_file(const std::filesystem::path& folder) {
  start_libgit2();
  git_buf found{};
  if (git_repository_discover(&found, folder.c_str(), 0, nullptr) < 0) return std::nullopt;
  std::filesystem::path head = std::filesystem::path(found.ptr) / "HEAD";
  git_buf_dispose(&found);
  return head;
}
}  // namespace context_builder
