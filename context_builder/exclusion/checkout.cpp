#include "context_builder/exclusion/checkout.h"

#include <git2.h>

#include <algorithm>

#include "support/error.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

// In a linked worktree or a submodule, `.git` is a file that names the folder.
fs::path git_folder_of(const fs::path& top, RuleReader& reader) {
  constexpr std::string_view label = "gitdir:";
  std::error_code error;
  fs::path folder = top / ".git";
  if (!fs::is_directory(folder, error)) {
    const std::string link = reader.text_of(folder).value_or("");
    if (link.starts_with(label)) folder = top / support::trim(std::string_view(link).substr(label.size()));
  }
  return fs::weakly_canonical(folder, error);
}

template <class Object>
using GitHandle = std::unique_ptr<Object, void (*)(Object*)>;

// The blob `id`, or the one at `path` in the tree `id`. Empty if the tree has none, and nothing if it cannot be read.
std::optional<std::string> read_blob(const fs::path& objects, const std::string& id, const std::string& path) {
  git_odb* database = nullptr;
  if (id.size() != 20 || git_odb_open(&database, objects.c_str()) < 0) return std::nullopt;
  const GitHandle<git_odb> database_owner(database, git_odb_free);
  git_repository* repository = nullptr;
  if (git_repository_wrap_odb(&repository, database) < 0) return std::nullopt;
  const GitHandle<git_repository> repository_owner(repository, git_repository_free);

  git_oid oid{};
  std::ranges::copy(id, std::begin(oid.id));
  git_object* found = nullptr;
  if (git_object_lookup(&found, repository, &oid, GIT_OBJECT_ANY) < 0) return std::nullopt;
  GitHandle<git_object> object(found, git_object_free);
  // One name at a time, so that a missing entry is told apart from an object that a partial clone lacks.
  for (const fs::path& name : fs::path(path)) {
    if (git_object_type(found) != GIT_OBJECT_TREE) return "";
    const git_tree_entry* entry = git_tree_entry_byname(reinterpret_cast<git_tree*>(found), name.c_str());
    if (entry == nullptr) return "";
    if (git_tree_entry_to_object(&found, repository, entry) < 0) return std::nullopt;
    object.reset(found);
  }
  if (git_object_type(found) != GIT_OBJECT_BLOB) return "";
  const auto* blob = reinterpret_cast<git_blob*>(found);
  return std::string(static_cast<const char*>(git_blob_rawcontent(blob)), git_blob_rawsize(blob));
}
}  // namespace

Checkout::Checkout(fs::path top) : top_(std::move(top)) {
  try {
    read();
  } catch (const support::Error& error) {
    problem_ = error.what();
    reader_.add_to_digest(*problem_);
  }
}

void Checkout::read() {
  folders_.own = git_folder_of(top_, reader_);
  if (!reader_.bytes_of(folders_.own / "HEAD")) {
    std::error_code error;
    is_repository_ = !fs::is_directory(top_ / ".git", error);
    if (!is_repository_) return;
    throw support::Error((top_ / ".git").string() + " leads to no repository, so git's rules there are unknown",
                         "make that repository reachable, run `git worktree repair`, or delete the file");
  }
  folders_.common = folders_.own / support::trim(reader_.text_of(folders_.own / "commondir").value_or("."));
  config_ = read_git_config(folders_, reader_);
  reader_.add_to_digest(config_.ignores_case ? "ignores case" : "minds case");

  const auto text_of = [&](const fs::path& file) { return reader_.text_of(top_ / file).value_or(""); };
  // The last matching pattern wins, so info/exclude comes second.
  std::string patterns = config_.excludes_file.empty() ? "" : text_of(config_.excludes_file);
  excludes_ = Patterns::as_git_reads(top_, patterns.append("\n").append(text_of(folders_.common / "info/exclude")));
  for (const fs::path& file : config_.possible_excludes_files)
    possible_excludes_.push_back(Patterns::as_git_reads(top_, text_of(file)));

  try {
    tracked_ = read_git_index(folders_.own, config_.uses_sha256 ? 32 : 20, reader_);
  } catch (const support::Error&) {
    // Without the index every file counts as untracked, which leaves out more. But it may also hold ignore files.
    if (config_.is_sparse) throw;
  }
  for (const TrackedFile& file : tracked_) {
    reader_.add_to_digest(file.path);
    reader_.add_to_digest(file.sparse_object);
  }
}

std::string Checkout::relative(const std::string& path) const {
  return path.substr(std::min(path.size(), top_ == "/" ? 1 : top_.native().size() + 1));
}

const TrackedFile* Checkout::first_from(const std::string& relative_path) const {
  const auto found = std::ranges::lower_bound(tracked_, relative_path, {}, &TrackedFile::path);
  return found == tracked_.end() ? nullptr : &*found;
}

bool Checkout::excludes(const std::string& path, bool is_folder) const {
  const auto names_it = [&](const Patterns& list) { return list.verdict(path, is_folder, ignores_case()) == true; };
  return (excludes_ && names_it(*excludes_)) || std::ranges::any_of(possible_excludes_, names_it);
}

bool Checkout::tracks(const std::string& path) const {
  const std::string name = relative(path);
  const TrackedFile* file = first_from(name);
  const TrackedFile* inside = first_from(name + '/');
  return (file != nullptr && file->path == name) || (inside != nullptr && inside->path.starts_with(name + '/'));
}

std::optional<Patterns> Checkout::omitted_ignore_file(const fs::path& folder) const {
  const std::string name = relative((folder / ".gitignore").native());
  // The index lists the file itself, or a sparse folder above it.
  const auto after = std::ranges::upper_bound(tracked_, name, {}, &TrackedFile::path);
  if (after == tracked_.begin()) return std::nullopt;
  const auto& [path, object] = *(after - 1);
  if (object.empty() || (path != name && !(path.ends_with('/') && name.starts_with(path)))) return std::nullopt;
  std::optional<std::string> text = read_blob(folders_.common / "objects", object, name.substr(path.size()));
  if (!text) {
    throw support::Error("the sparse checkout omits " + (top_ / name).string() + ", and it cannot be read from git",
                         "check that file out with `git sparse-checkout add`");
  }
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  return Patterns::as_git_reads(folder, *text);
}

std::optional<fs::path> head_file(const fs::path& folder) {
  for (fs::path top = folder;; top = top.parent_path()) {
    try {
      RuleReader reader;
      if (fs::path head = git_folder_of(top, reader) / "HEAD"; may_exist(head)) return head;
    } catch (const support::Error&) {
      return std::nullopt;
    }
    if (!top.has_relative_path()) return std::nullopt;
  }
}
}  // namespace context_builder
