// libgit2 parses each file. Includes are followed here, because it needs an open repository for the conditional ones.
#include "context_builder/exclusion/git_config.h"

#include <git2.h>

#include <algorithm>
#include <memory>

#include "context_builder/exclusion/patterns.h"
#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;
using support::environment_variable;

struct ConfigEntry {
  std::string name;
  std::string value;
};

std::vector<ConfigEntry> entries_in(const fs::path& file) {
  [[maybe_unused]] static const int started = git_libgit2_init();
  git_config* opened = nullptr;
  if (git_config_open_ondisk(&opened, file.c_str()) < 0)
    throw support::Error("cannot read git's settings in " + file.string(), "run `git status`, which names the fault");
  const std::unique_ptr<git_config, void (*)(git_config*)> config(opened, git_config_free);
  std::vector<ConfigEntry> entries;
  const auto add = [](const git_config_entry* entry, void* list) {
    if (entry->include_depth == 0)
      static_cast<std::vector<ConfigEntry>*>(list)->push_back({entry->name, entry->value ? entry->value : "true"});
    return 0;
  };
  git_config_foreach(config.get(), add, &entries);
  return entries;
}

bool is_true(const std::string& value) {
  int truth = 0;
  return git_config_parse_bool(&truth, value.c_str()) == 0 && truth != 0;
}

class ConfigReader {
 public:
  ConfigReader(const GitFolders& folders, RuleReader& reader) : folders_(folders), reader_(reader) {}

  GitConfig read() && {
    const fs::path xdg = fs::path(environment_variable("XDG_CONFIG_HOME").value_or(home_ + "/.config")) / "git";
    config_.excludes_file = xdg / "ignore";
    if (!is_true(environment_variable("GIT_CONFIG_NOSYSTEM").value_or("false")))
      read(environment_variable("GIT_CONFIG_SYSTEM").value_or("/etc/gitconfig"));
    if (const std::optional<std::string> global = environment_variable("GIT_CONFIG_GLOBAL")) {
      read(*global);
    } else {
      read(xdg / "config");
      read(home_ + "/.gitconfig");
    }
    read(folders_.common / "config");
    if (has_worktree_config_) read(folders_.own / "config.worktree");
    return std::move(config_);
  }

 private:
  [[nodiscard]] std::string expanded(const std::string& path) const {
    if (!path.starts_with('~')) return path;
    const std::size_t slash = std::min(path.find('/'), path.size());
    return (slash == 1 ? home_ : support::home_folder_of(path.substr(1, slash - 1)).string()) + path.substr(slash);
  }

  void read(const fs::path& file, bool is_certain = true, int depth = 0) {
    constexpr int most_depth = 10;  // As in git.
    constexpr int most_files = 100;
    // Like git, it passes over a file that is missing or a link that leads nowhere.
    reader_.watch(file);
    if (std::error_code error; !fs::is_regular_file(file, error)) return;
    if (depth > most_depth || ++files_ > most_files)
      throw support::Error("git's settings include each other without end in " + file.string(), "remove the include");
    for (const auto& [name, value] : entries_in(file)) {
      if (name == "include.path" || (name.starts_with("includeif.") && name.ends_with(".path"))) {
        const std::size_t start = name.find('.') + 1;
        const std::optional<bool> holds =
            name == "include.path" ? true : evaluate(name.substr(start, name.rfind('.') - start), file);
        if (holds != false) read(file.parent_path() / expanded(value), is_certain && holds, depth + 1);
      } else if (is_certain) {
        take(name, value);
      } else if (name == "core.excludesfile") {
        config_.possible_excludes_files.emplace_back(expanded(value));
      }
    }
  }

  void take(const std::string& name, const std::string& value) {
    if (name == "core.excludesfile") config_.excludes_file = expanded(value);
    if (name == "core.ignorecase") config_.ignores_case = is_true(value);
    if (name == "core.sparsecheckout") config_.is_sparse = is_true(value);
    if (name == "extensions.objectformat") config_.uses_sha256 = value == "sha256";
    if (name == "extensions.worktreeconfig") has_worktree_config_ = is_true(value);
  }

  // Nothing for a condition on the branch or a remote.
  [[nodiscard]] std::optional<bool> evaluate(const std::string& condition, const fs::path& file) const {
    const bool ignores_case = condition.starts_with("gitdir/i:");
    if (!ignores_case && !condition.starts_with("gitdir:")) return std::nullopt;
    std::string pattern = expanded(condition.substr(condition.find(':') + 1));
    if (pattern.starts_with("./")) pattern.replace(0, 1, support::glob_escaped(file.parent_path().native()));
    if (!pattern.starts_with('/')) pattern.insert(0, "**/");
    if (pattern.ends_with('/')) pattern += "**";
    const std::vector<std::string> patterns{pattern};
    return Patterns::as_meant("/", patterns).verdict(folders_.own.native(), true, ignores_case).has_value();
  }

  const GitFolders& folders_;
  RuleReader& reader_;
  const std::string home_ = environment_variable("HOME").value_or("");
  GitConfig config_;
  bool has_worktree_config_ = false;
  int files_ = 0;
};
}  // namespace

GitConfig read_git_config(const GitFolders& folders, RuleReader& reader) {
  return ConfigReader(folders, reader).read();
}
}  // namespace context_builder
