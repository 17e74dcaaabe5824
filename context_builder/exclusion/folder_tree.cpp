// Each folder inherits the standing of its parent, and adds what the rules above it say about its name.
#include "context_builder/exclusion/folder_tree.h"

#include <algorithm>
#include <utility>

#include "languages/language.h"
#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/paths.h"

namespace context_builder {
namespace fs = std::filesystem;

// What the rules say about one path and all that lies below it.
struct FolderTree::Standing {
  std::optional<Reason> excluded;  // Whichever folder is opened.
  std::optional<Reason> skipped;   // Unless the user opens a folder inside it, such as one package of node_modules.
  bool is_in_secrets = false;      // A project's `secrets` folder, of which only tracked source code is read.
  bool is_named_outside = false;   // By context.exclude, above every root.
  bool is_git_ignored = false;     // Tracked files are in all the same.
  std::optional<std::string> own_problem;
  std::optional<std::string> git_problem;

  const Folder* git_top = nullptr;  // The outermost folder whose .gitignore counts. Null for `/`.
  const Root* root = nullptr;       // The nearest.

  [[nodiscard]] const Checkout* checkout() const;
  [[nodiscard]] bool is_in_a_project() const;
  [[nodiscard]] std::optional<Reason> git_reason(const fs::path& path) const {
    if (git_problem) return Reason::undecided;
    if (!is_git_ignored || (checkout() != nullptr && checkout()->tracks(path.native()))) return std::nullopt;
    return Reason::ignored;
  }
  [[nodiscard]] std::optional<Reason> reason(const fs::path& path) const {
    return excluded ? excluded : skipped ? skipped : git_reason(path);
  }
};

struct FolderTree::Folder {
  fs::path path;
  Folder* parent = nullptr;
  FolderRules rules;
  std::uint64_t refreshed_in = 0;  // An epoch, or 0 before the first reading.

  // These follow from the rules here and above.
  std::optional<std::uint64_t> version;
  Standing standing;
  std::optional<Patterns> omitted_gitignore;

  [[nodiscard]] bool is_checkout() const { return rules.checkout && rules.checkout->is_repository(); }
};

const Checkout* FolderTree::Standing::checkout() const {
  return git_top != nullptr && git_top->is_checkout() ? git_top->rules.checkout.get() : nullptr;
}

bool FolderTree::Standing::is_in_a_project() const { return checkout() != nullptr && !holds_home(git_top->path); }

bool holds_home(const fs::path& folder) {
  std::error_code error;
  const fs::path home = fs::weakly_canonical(support::environment_variable("HOME").value_or("/"), error) / "";
  return folder == "/" || support::is_below(home.native(), folder.native());
}

FolderTree::FolderTree(const std::vector<Root>& roots, const std::vector<std::string>& patterns)
    : roots_(roots), settings_outside_(Patterns::as_meant("/", patterns)) {
  for (const Root& root : roots) settings_.push_back(Patterns::as_meant(root.folder, patterns));
}

FolderTree::~FolderTree() = default;

FolderTree::Folder& FolderTree::folder(const fs::path& path) {
  if (const auto known = folders_.find(path.native()); known != folders_.end()) return *known->second;
  Folder* parent = path.has_relative_path() ? &folder(path.parent_path()) : nullptr;
  return *(folders_[path.native()] = std::make_unique<Folder>(Folder{path, parent}));
}

void FolderTree::refresh(Folder& folder) {
  if (folder.refreshed_in == epoch_) return;
  if (folder.parent != nullptr) refresh(*folder.parent);
  const std::uint64_t before = std::exchange(folder.refreshed_in, epoch_);
  if (before >= distrusted_in_ && !folder.rules.may_have_changed()) return;
  FolderRules rules = FolderRules::read(folder.path, folder.rules);
  if (before != 0 && !rules.equals(folder.rules)) ++version_;
  folder.rules = std::move(rules);
}

std::optional<Reason> FolderTree::judge(Folder& folder) {
  refresh(folder);
  return standing_of(folder).reason(folder.path);
}

std::optional<Reason> FolderTree::judge(Folder& folder, const fs::path& file) {
  refresh(folder);
  standing_of(folder);
  return standing_within(folder, file, false).reason(file);
}

bool FolderTree::withholds_library(Folder& folder, const fs::path& file) {
  refresh(folder);
  standing_of(folder);
  const Standing standing = standing_within(folder, file, false);
  return standing.excluded || standing.is_named_outside || judge_file_name(file.filename().native()) == Reason::secret;
}

std::string FolderTree::problem_in(Folder& folder) {
  const Standing& standing = standing_of(folder);
  return standing.own_problem.value_or(standing.git_problem.value_or(""));
}

const FolderTree::Standing& FolderTree::standing_of(Folder& folder) {
  if (folder.version == version_) return folder.standing;
  if (folder.parent != nullptr) standing_of(*folder.parent);
  folder.standing = folder.parent != nullptr ? standing_within(*folder.parent, folder.path, true) : Standing();
  enter(folder, folder.standing);
  folder.version = version_;
  return folder.standing;
}

FolderTree::Standing FolderTree::standing_within(const Folder& parent, const fs::path& path, bool is_folder) const {
  Standing standing = parent.standing;
  if (standing.excluded) return standing;
  const std::string name = path.filename().native();
  const std::optional<Reason> by_name = is_folder ? judge_folder_name(name) : judge_file_name(name);
  // A plain `secrets` may well be the name of a package, or of a project.
  if (by_name == Reason::secret && name.starts_with('.')) standing.excluded = by_name;
  if (by_name == Reason::secret && is_folder && standing.is_in_a_project()) {
    standing.is_in_secrets = true;
  } else if (!standing.skipped) {
    standing.skipped = by_name;
  }
  if (standing.is_in_secrets) {
    const bool may_be_code = is_folder || languages::is_program(path.native());
    if (!may_be_code || standing.checkout() == nullptr || !standing.checkout()->tracks(path.native()))
      standing.excluded = Reason::secret;
  }

  const auto names_it = [&](const Patterns& list) { return list.verdict(path.native(), is_folder) == true; };
  if (standing.root == nullptr && names_it(settings_outside_)) {
    standing.skipped = Reason::ignored;
    standing.is_named_outside = true;
  }
  if (std::ranges::any_of(settings_, names_it)) standing.excluded = Reason::ignored;

  // For git, the nearest .gitignore with a matching pattern decides.
  const Checkout* checkout = standing.checkout();
  std::optional<bool> by_git = standing.is_git_ignored ? std::optional(true) : std::nullopt;
  bool is_within_top = true;
  for (const Folder* above = &parent; above != nullptr; above = above->parent) {
    if (std::ranges::any_of(above->rules.own, names_it)) standing.excluded = Reason::ignored;
    const std::optional<Patterns>& gitignore =
        above->rules.gitignore ? above->rules.gitignore : above->omitted_gitignore;
    if (is_within_top && !by_git && gitignore)
      by_git = gitignore->verdict(path.native(), is_folder, checkout != nullptr && checkout->ignores_case());
    is_within_top = is_within_top && above != standing.git_top;
  }
  standing.is_git_ignored = by_git ? *by_git : checkout != nullptr && checkout->excludes(path.native(), is_folder);
  return standing;
}

// Adds what the folder itself brings: it may be a root, be the top of a checkout, or hold a file that cannot be read.
void FolderTree::enter(Folder& folder, Standing& standing) const {
  const auto root = std::ranges::find(roots_, folder.path, &Root::folder);
  const bool is_root = root != roots_.end();
  // A repository of dotfiles often ignores the whole home folder, which says nothing about a project inside it.
  const bool leaves_home_rules = is_root && standing.git_reason(folder.path) && !standing.is_in_a_project();
  if (folder.is_checkout() || leaves_home_rules) {
    if (standing.root != nullptr && !standing.root->buffers_only && !standing.skipped)
      standing.skipped = standing.git_reason(folder.path);
    standing.git_top = &folder;
    standing.is_git_ignored = false;
    standing.git_problem = folder.is_checkout() ? folder.rules.checkout->problem() : std::nullopt;
  }
  if (is_root) {
    standing.root = &*root;
    standing.skipped.reset();
    standing.is_named_outside = false;
  }

  if (folder.rules.own_problem && !standing.excluded) {
    standing.excluded = Reason::undecided;
    standing.own_problem = folder.rules.own_problem;
  }
  folder.omitted_gitignore.reset();
  if (standing.is_git_ignored || standing.git_problem) return;
  standing.git_problem = folder.rules.git_problem;
  if (folder.rules.gitignore || standing.checkout() == nullptr) return;
  try {
    folder.omitted_gitignore = standing.checkout()->omitted_ignore_file(folder.path);
  } catch (const support::Error& error) {
    standing.git_problem = error.what();
  }
}
}  // namespace context_builder
