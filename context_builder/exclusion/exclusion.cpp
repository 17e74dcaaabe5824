// Resolves a path against the workspace's folders, and remembers the verdict until a rule changes.
#include "context_builder/exclusion/exclusion.h"

#include <algorithm>

#include "context_builder/text/text.h"
#include "support/os/paths.h"

namespace context_builder {
namespace fs = std::filesystem;

namespace {
fs::path normal(const fs::path& path) {
  const fs::path result = path.lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(path, error);
  return normal(error ? path : result);
}

std::vector<Root> roots_of(const WorkspaceOptions& workspace) {
  std::vector<Root> roots;
  for (const fs::path& given : workspace.folders) {
    const fs::path absolute = fs::absolute(given.empty() ? "." : given);
    const fs::path folder = resolved(absolute);
    if (std::ranges::count(roots, folder, &Root::folder) == 0)
      roots.push_back({folder, normal(absolute), holds_home(folder)});
  }
  // Inner folders first, so that the first root that holds a file is the nearest.
  std::ranges::sort(roots, std::greater{}, &Root::folder);
  return roots;
}
}  // namespace

bool is_commit_message(const fs::path& file) {
  return file.native().ends_with("/COMMIT_EDITMSG") && std::ranges::count(file, ".git") > 0;
}

Exclusion::Exclusion(const WorkspaceOptions& workspace)
    : roots_(roots_of(workspace)), tree_(roots_, workspace.exclude) {}

Place Exclusion::place(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  return remembered(file);
}

bool Exclusion::excludes(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  return remembered(file).excluded.has_value();
}

bool Exclusion::withholds_library(const fs::path& canonical_file) {
  const std::scoped_lock lock(mutex_);
  return tree_.withholds_library(tree_.folder(canonical_file.parent_path()), canonical_file);
}

Place Exclusion::place_anew(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  files_.erase(file.native());
  return place_as_spelled(file).place;
}

Place Exclusion::place_found(const fs::path& path, bool is_folder) {
  const std::scoped_lock lock(mutex_);
  if (is_folder) return {path, prompt_path(path), tree_.judge(tree_.folder(path))};
  const Known* known = still_true(path);
  return known != nullptr ? known->place : (files_[path.native()] = place_canonical(path)).place;
}

std::string Exclusion::problem_in(const fs::path& folder) {
  const std::scoped_lock lock(mutex_);
  return tree_.problem_in(tree_.folder(folder));
}

std::string Exclusion::prompt_path(const fs::path& canonical_file) const {
  const Root* root = root_of(canonical_file);
  std::string path = canonical_file.filename().string();
  if (root != nullptr) {
    const fs::path top = roots_.size() > 1 ? root->folder.parent_path() : root->folder;
    path = canonical_file.native().substr((top / "").native().size());
  }
  path = clean_text(std::move(path));
  std::ranges::replace(path, '\n', ' ');
  return path;
}

void Exclusion::expire() {
  const std::scoped_lock lock(mutex_);
  tree_.expire();
}

void Exclusion::forget() {
  const std::scoped_lock lock(mutex_);
  files_.clear();
  tree_.distrust();
}

const Root* Exclusion::root_of(const fs::path& path) const {
  const auto root = std::ranges::find_if(
      roots_, [&](const Root& each) { return support::is_below(path.native(), each.folder.native()); });
  return root == roots_.end() ? nullptr : &*root;
}

const Exclusion::Known* Exclusion::still_true(const fs::path& file) {
  const auto known = files_.find(file.native());
  if (known == files_.end()) return nullptr;
  for (FolderTree::Folder* folder : known->second.folders) tree_.refresh(*folder);
  return known->second.version == tree_.version() ? &known->second : nullptr;
}

const Place& Exclusion::remembered(const fs::path& file) {
  const Known* known = still_true(file);
  return known != nullptr ? known->place : (files_[file.native()] = place_as_spelled(file)).place;
}

Exclusion::Known Exclusion::place_as_spelled(const fs::path& file) {
  if (!file.is_absolute()) return place_unsaved(file);
  if (is_commit_message(file)) {
    // It has the standing of a file at the top of its checkout, but serves only itself.
    fs::path top = file;
    while (top.filename() != ".git") top = top.parent_path();
    Known known = place_canonical(resolved(top.parent_path()) / file.filename());
    known.place = {file, file.filename().string(), known.place.excluded};
    return known;
  }
  Known known = place_canonical(resolved(file));
  Place& place = known.place;
  // A link is judged under both its names.
  const fs::path spelled = normal(file);
  for (const Root& root : roots_) {
    const fs::path& top = support::is_below(spelled.native(), root.folder.native()) ? root.folder : root.as_given;
    if (place.excluded || place.file == spelled || !support::is_below(spelled.native(), top.native())) continue;
    const Known link = place_canonical(root.folder / spelled.lexically_relative(top));
    place.excluded = place.is_inside ? link.place.excluded : Reason::link;
    known.folders.push_back(link.folders.front());
  }
  if (!place.excluded) place.excluded = judge_file_name(spelled.filename().native());
  return known;
}

// A notebook's cell, or an old version in a diff view, is named after the file that it shows, and shares its standing.
// One more part, a number or a host, may come before that file's path.
Exclusion::Known Exclusion::place_unsaved(const fs::path& name) {
  Known known{{.excluded = judge_file_name(name.filename().native())}, {}, tree_.version()};
  const std::string path = '/' + name.native();
  for (const std::string& shown : {path, path.substr(std::min(path.find('/', 1), path.size()))}) {
    if (std::error_code error; !fs::is_regular_file(shown, error)) continue;
    known = place_as_spelled(shown);
    break;
  }
  known.place = {name, prompt_path(name), known.place.excluded, false, known.place.is_inside};
  return known;
}

Exclusion::Known Exclusion::place_canonical(const fs::path& file) {
  const Root* root = root_of(file);
  FolderTree::Folder& folder = tree_.folder(file.parent_path());
  const std::optional<Reason> reason = tree_.judge(folder, file);
  return {{file, prompt_path(file), reason, root != nullptr && !root->buffers_only, root != nullptr},
          {&folder},
          tree_.version()};
}
}  // namespace context_builder
