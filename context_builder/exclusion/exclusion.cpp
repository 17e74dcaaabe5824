// Resolves a path against the workspace's folders, and asks the ignore files and the tables of names about it.
#include "context_builder/exclusion/exclusion.h"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "context_builder/size_limits.h"
#include "context_builder/text/text.h"
#include "support/environment.h"
#include "support/error.h"

namespace context_builder {
namespace fs = std::filesystem;

namespace {
// Read at the top of each workspace folder, besides git's own ignore files.
constexpr std::array<std::string_view, 2> extra_ignore_files = {".ignore", ".foretypeignore"};

bool is_below(const fs::path& path, const fs::path& folder) {
  const std::string &inner = path.native(), &outer = folder.native();
  return inner.size() > outer.size() && inner.starts_with(outer) &&
         (outer.ends_with('/') || inner[outer.size()] == '/');
}

fs::path normal(const fs::path& path) {
  const fs::path result = path.lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(path, error);
  return normal(error ? path : result);
}

std::string read_ignore_file(const fs::path& file) {
  std::optional<std::string> bytes = read_start(file, limits::file_bytes);
  if (std::error_code error; !bytes && fs::exists(fs::symlink_status(file, error)) && !fs::is_directory(file, error)) {
    throw support::Error("cannot read " + file.string(), "check its permissions, or where it links to");
  }
  return std::move(bytes).value_or("");
}

// Windows PowerShell's `>` writes UTF-16. No NUL is left, since it would end the patterns that follow this file's too.
std::string read_patterns(const fs::path& file) {
  std::string bytes = read_ignore_file(file);
  if (const bool is_big_endian = bytes.starts_with("\xFE\xFF"); is_big_endian || bytes.starts_with("\xFF\xFE")) {
    const auto load = is_big_endian ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
    std::u16string units;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
      units += static_cast<char16_t>(load(reinterpret_cast<const unsigned char*>(bytes.data() + at)));
    }
    bytes = boost::locale::conv::utf_to_utf<char>(units);
  }
  std::erase(bytes, '\0');
  return clean_text(std::move(bytes));
}
}  // namespace

std::optional<Reason> judge_text(std::string_view text) {
  if (const auto reason = judge_form(text)) return reason;
  return holds_secret(text) ? std::optional(Reason::secret) : std::nullopt;
}

bool is_ignore_file(const fs::path& file) {
  const std::string name = file.filename().string();
  return name == ".gitignore" || file.native().ends_with("/info/exclude") ||
         std::ranges::find(extra_ignore_files, name) != extra_ignore_files.end();
}

Exclusion::Exclusion(const Workspace& workspace) {
  const fs::path home = resolved(support::environment_variable("HOME").value_or("/"));
  for (const fs::path& given : workspace.folders) {
    const fs::path absolute = fs::absolute(given.empty() ? "." : given);
    const fs::path folder = resolved(absolute);
    if (std::ranges::find(roots_, folder, &Root::folder) != roots_.end()) continue;
    roots_.push_back({folder, normal(absolute), folder == home || folder == "/" || is_below(home, folder)});
  }
  // Inner folders first, so that the first root that holds a file is the nearest.
  std::ranges::sort(roots_, std::greater{}, &Root::folder);
  for (const std::string& pattern : workspace.exclude) patterns_ += pattern + '\n';
}

Place Exclusion::place(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  const auto known = files_.find(file.native());
  return known != files_.end() ? known->second : files_[file.native()] = place_as_spelled(file);
}

Place Exclusion::place_anew(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  files_.erase(file.native());
  return place_as_spelled(file);
}

Place Exclusion::place_as_spelled(const fs::path& file) {
  if (!file.is_absolute()) {
    return {.file = file, .path = prompt_path(file), .excluded = judge_file_name(file.filename().native())};
  }

  Place place = place_canonical(resolved(file), false);
  // A link is judged under both its names.
  const fs::path spelled = normal(file);
  for (const Root& root : roots_) {
    const fs::path& top = is_below(spelled, root.folder) ? root.folder : root.as_given;
    if (place.excluded || place.file == spelled || !is_below(spelled, top)) continue;
    const fs::path link = root.folder / spelled.lexically_relative(top);
    place.excluded = root_of(place.file) == nullptr ? Reason::link : judge(link, false, &root);
  }
  if (!place.excluded) place.excluded = judge_file_name(spelled.filename().native());
  return place;
}

Place Exclusion::place_found(const fs::path& path, bool is_folder) {
  const std::scoped_lock lock(mutex_);
  if (is_folder) return place_canonical(path, true);
  const auto known = files_.find(path.native());
  return known != files_.end() ? known->second : files_[path.native()] = place_canonical(path, false);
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

void Exclusion::forget() {
  const std::scoped_lock lock(mutex_);
  files_.clear();
  folders_.clear();
  rules_by_folder_.clear();
  patterns_by_root_.clear();
}

const Root* Exclusion::root_of(const fs::path& path) const {
  const auto root = std::ranges::find_if(roots_, [&](const Root& each) { return is_below(path, each.folder); });
  return root == roots_.end() ? nullptr : &*root;
}

Place Exclusion::place_canonical(const fs::path& path, bool is_folder) {
  const Root* root = root_of(path);
  return {path, prompt_path(path), judge(path, is_folder, root), root != nullptr && !root->buffers_only};
}

std::optional<Reason> Exclusion::judge(const fs::path& path, bool is_folder, const Root* root) {
  const fs::path folder = path.parent_path();
  if (folder == path || (root != nullptr && path == root->folder)) return std::nullopt;
  if (const auto known = folders_.find(path.native()); is_folder && known != folders_.end()) return known->second;

  std::optional<Reason> reason = judge(folder, true, root);
  if (!reason) reason = (is_folder ? judge_folder_name : judge_file_name)(path.filename().native());
  try {
    // A project is not ignored because the home folder's own repository ignores everything.
    std::error_code error;
    const bool is_project = is_folder && (root == nullptr || root->buffers_only) && fs::exists(path / ".git", error);
    for (const IgnoreRules* rules : {reason || is_project ? nullptr : rules_within(folder, root),
                                     reason || !root ? nullptr : patterns_of(*root)}) {
      if (rules != nullptr && rules->ignores(path, is_folder)) reason = Reason::ignored;
    }
  } catch (const support::Error&) {
    // Rules that cannot be read might name anything, unless they are gone with their folder.
    if (std::error_code error; fs::exists(folder, error)) reason = Reason::unreadable;
  }
  if (is_folder) folders_[path.native()] = reason;
  return reason;
}

// A submodule or a worktree has its own rules, and those of the checkout around it stop there.
const IgnoreRules* Exclusion::rules_within(const fs::path& folder, const Root* root) {
  if (!rules_by_folder_.contains(folder.native())) {
    std::shared_ptr<const IgnoreRules> rules;
    std::error_code error;
    if ((root != nullptr && folder == root->folder) || fs::exists(folder / ".git", error)) {
      rules = std::make_shared<IgnoreRules>(IgnoreRules::of_checkout(folder));
    } else if (folder != folder.parent_path() && rules_within(folder.parent_path(), root) != nullptr) {
      rules = rules_by_folder_[folder.parent_path().native()];
    } else if (fs::exists(folder / ".gitignore", error)) {
      rules = std::make_shared<IgnoreRules>(IgnoreRules::with_patterns(folder, ""));
    }
    rules_by_folder_[folder.native()] = std::move(rules);
  }
  return rules_by_folder_[folder.native()].get();
}

// Asked apart from git's rules, so that a `!` pattern cannot bring back what those leave out.
const IgnoreRules* Exclusion::patterns_of(const Root& root) {
  if (!patterns_by_root_.contains(&root)) {
    std::string patterns;
    for (const std::string_view name : extra_ignore_files) {
      patterns += read_patterns(root.folder / name) + '\n';
    }
    patterns += patterns_;
    patterns_by_root_.emplace(
        &root, is_blank(patterns) ? std::nullopt : std::optional(IgnoreRules::with_patterns(root.folder, patterns)));
  }
  const std::optional<IgnoreRules>& rules = patterns_by_root_.at(&root);
  return rules ? &*rules : nullptr;
}
}  // namespace context_builder
