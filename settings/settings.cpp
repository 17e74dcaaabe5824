// Lays the sources of settings over one another, and keeps a repository's file within its rights.
#include "settings/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "settings/table.h"
#include "settings/values.h"
#include "support/error.h"
#include "support/exclusion_key.h"
#include "support/os/environment.h"
#include "support/os/paths.h"

namespace settings {
namespace {
constexpr std::string_view user_file_name = "config.toml";
constexpr std::string_view repository_file_name = ".foretype.toml";
constexpr std::string_view flags_origin = "the command line";
constexpr std::string_view exclusions_key = "context.exclude";

// Where the user has set no budget, a repository may ask for this many tokens: any machine can warm them.
constexpr std::size_t modest_context_tokens = 8192;

enum class Author { user, repository };

// Drops the patterns from `first` on that would take a file back in. Says whether there were any.
bool drop_negations(std::vector<std::string>& patterns, std::size_t first) {
  const auto kept_end = std::remove_if(patterns.begin() + first, patterns.end(), [](std::string_view pattern) {
    const std::size_t start = pattern.find_first_not_of(" \t\v\f");
    return start != std::string_view::npos && pattern[start] == '!';
  });
  const bool dropped = kept_end != patterns.end();
  patterns.erase(kept_end, patterns.end());
  return dropped;
}

class Layers {
 public:
  explicit Layers(const support::Environment& environment) {
    loaded_.values.environment = environment;
    for (const SettingRow& row : settings_table()) {
      if (row.default_value) store_value(loaded_.values, row, std::string(*row.default_value), "default");
    }
  }

  // Runs one step, and turns its failure into a report.
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const support::Error& error) {
      loaded_.errors.emplace_back(error.what());
    }
  }

  std::vector<Assignment> read(const std::filesystem::path& file, const FileContents& earlier,
                               bool gives_exclusions = true) {
    loaded_.sources.add(file);
    try {
      std::vector<Assignment> assignments = read_toml_file(file);
      if (!assignments.empty()) loaded_.files[file] = assignments;
      return assignments;
    } catch (const support::Error& error) {
      loaded_.errors.emplace_back(error.what());
    }
    if (const auto kept = earlier.find(file); kept != earlier.end()) {
      loaded_.errors.back() += " (until then, what it said before holds)";
      return loaded_.files[file] = kept->second;
    }
    if (gives_exclusions && may_hold_exclusions(file)) lose_exclusions();
    return {};
  }

  void add(const std::vector<Assignment>& assignments, const std::string& origin, Author author) {
    for (const Assignment& assignment : assignments) {
      const std::size_t errors_before = loaded_.errors.size();
      attempt([&] { add(assignment, origin, author); });
      if (loaded_.errors.size() > errors_before && support::means_exclusion(assignment.key)) lose_exclusions();
    }
  }

  LoadedSettings finish() && {
    if (loaded_.lost_exclusions) loaded_.values.context_exclude.emplace_back("*");
    for (const SettingRow& row : settings_table()) {
      const std::vector<std::string>& origins = origins_[row.key];
      loaded_.in_force.push_back({std::string(row.key), show_value(loaded_.values, row),
                                  origins.empty() ? "default" : fmt::format("{}", fmt::join(origins, ", "))});
    }
    return std::move(loaded_);
  }

 private:
  void add(const Assignment& assignment, const std::string& origin, Author author) {
    if (std::holds_alternative<Unset>(assignment.value)) return;
    const SettingRow* row = find_setting(assignment.key);
    if (row == nullptr) {
      // A switch such as another program's `excludeGitIgnore` names no files.
      if (!support::means_exclusion(assignment.key) || std::holds_alternative<bool>(assignment.value))
        return loaded_.warnings.push_back(explain_unknown_key(assignment.key, origin));
      row = find_setting(exclusions_key);
      loaded_.warnings.push_back(fmt::format("unknown setting '{}' (from {}); did you mean '{}'? It is read as that",
                                             assignment.key, origin, row->key));
    }
    if (author == Author::repository && row->repository_may == RepositoryMay::nothing) {
      return refuse(*row, origin, "set", "set it in your own config.toml");
    }

    Settings changed = loaded_.values;
    store_value(changed, *row, assignment.value, origin);
    if (author == Author::repository && row->repository_may == RepositoryMay::narrow) {
      const std::size_t most_tokens = loaded_.values.context_tokens.value_or(modest_context_tokens);
      if (changed.context_tokens > most_tokens) {
        return refuse(*row, origin, "raise", fmt::format("ask for at most {} there", most_tokens));
      }
      if (changed.context_libraries > loaded_.values.context_libraries ||
          changed.next_edit_enabled > loaded_.values.next_edit_enabled)
        return refuse(*row, origin, "turn on", "remove it there");
      const auto* list = std::get_if<ListSetting>(&row->type);
      if (list != nullptr && drop_negations(changed.*list->member, (loaded_.values.*list->member).size())) {
        refuse(*row, origin, "take files out of", "remove the patterns that start with '!'");
      }
    }
    loaded_.values = std::move(changed);

    std::vector<std::string>& origins = origins_[row->key];
    if (!std::holds_alternative<ListSetting>(row->type)) origins.clear();
    if (origins.empty() || origins.back() != origin) origins.push_back(origin);
  }

  // Explains itself in the latest error.
  void lose_exclusions() {
    loaded_.lost_exclusions = true;
    loaded_.errors.back() += " (until then no file is read, since any might be excluded)";
  }

  void refuse(const SettingRow& row, std::string_view origin, std::string_view deed, std::string_view hint) {
    loaded_.warnings.push_back(
        fmt::format("a repository may not {} '{}', so that is ignored in {}; {}", deed, row.key, origin, hint));
  }

  LoadedSettings loaded_;
  std::map<std::string_view, std::vector<std::string>> origins_;
};

// The same files, wherever the pattern is read from.
std::string anchored_at(const std::filesystem::path& folder, std::string_view pattern) {
  if (pattern.starts_with('!') || pattern.starts_with("~/")) return std::string(pattern);
  const bool has_inner_slash = pattern.substr(0, pattern.size() - 1).find('/') != std::string_view::npos;
  const std::string top = support::glob_escaped((folder / "").native());
  return top + (has_inner_slash ? "" : "**/") + std::string(pattern.substr(pattern.starts_with('/') ? 1 : 0));
}

// The index reads such a file's exclusions itself, for the files under it alone.
void add_folder_file(Layers& layers, const std::filesystem::path& folder, const FileContents& earlier) {
  const std::filesystem::path file = folder / repository_file_name;
  std::vector<Assignment> assignments = layers.read(file, earlier, false);
  std::erase_if(assignments, [](const Assignment& assignment) { return support::means_exclusion(assignment.key); });
  for (auto& [key, value] : assignments) {
    if (key != "completion.disabled_paths") continue;
    if (const auto* pattern = std::get_if<std::string>(&value)) value = std::vector{*pattern};
    auto* patterns = std::get_if<std::vector<std::string>>(&value);
    if (patterns == nullptr) continue;
    std::erase(*patterns, "");
    for (std::string& pattern : *patterns) pattern = anchored_at(folder, pattern);
  }
  layers.add(assignments, file.string(), Author::repository);
}

void add_repository_files(Layers& layers, const SettingSources& sources) {
  const auto real = [](const std::optional<std::filesystem::path>& folder) {
    std::error_code error;
    const std::filesystem::path path = folder ? std::filesystem::weakly_canonical(*folder, error) : "";
    return path.has_filename() ? path : path.parent_path();
  };
  const std::filesystem::path repository = real(sources.repository);
  std::vector<std::filesystem::path> folders;
  for (const std::filesystem::path& name : sources.folder ? real(sources.folder) : repository)
    folders.push_back(folders.empty() ? name : folders.back() / name);
  if (sources.repository && std::ranges::count(folders, repository) == 0) folders.insert(folders.begin(), repository);
  for (const std::filesystem::path& folder : folders) {
    if (folder != repository) {
      add_folder_file(layers, folder, sources.earlier_files);
    } else {
      const std::filesystem::path file = *sources.repository / repository_file_name;
      layers.add(layers.read(file, sources.earlier_files), file.string(), Author::repository);
    }
  }
}
}  // namespace

std::filesystem::path user_settings_file(const support::Environment& environment) {
  return support::config_folder(environment) / user_file_name;
}

bool is_settings_file(const std::filesystem::path& path) {
  return path.filename() == repository_file_name ||
         (path.filename() == user_file_name && path.parent_path().filename() == "foretype");
}

LoadedSettings load_settings(const SettingSources& sources) {
  Layers layers(sources.environment);
  layers.attempt([&] {
    const std::filesystem::path file = user_settings_file(sources.environment);
    layers.add(layers.read(file, sources.earlier_files), file.string(), Author::user);
  });
  add_repository_files(layers, sources);
  for (const std::filesystem::path& folder : sources.other_repositories) {
    const std::filesystem::path file = folder / repository_file_name;
    std::vector<Assignment> assignments = layers.read(file, sources.earlier_files);
    std::erase_if(assignments, [](const Assignment& assignment) { return !support::means_exclusion(assignment.key); });
    layers.add(assignments, file.string(), Author::repository);
  }
  for (const SettingRow& row : settings_table()) {
    const auto* secret = std::get_if<SecretSetting>(&row.type);
    if (secret == nullptr) continue;
    if (const std::optional<std::string> value = sources.environment.get(secret->variable)) {
      layers.add(std::vector{Assignment{std::string(row.key), *value}}, secret->variable, Author::user);
    }
  }
  layers.add(sources.editor, "the editor", Author::user);
  for (const std::string& flag : sources.flags) {
    layers.attempt([&] { layers.add(std::vector{read_flag(flag)}, std::string(flags_origin), Author::user); });
  }
  return std::move(layers).finish();
}

void check_flags(const std::vector<std::string>& flags) {
  Settings scratch;
  for (const std::string& flag : flags) {
    const Assignment assignment = read_flag(flag);
    if (const SettingRow* row = find_setting(assignment.key))
      store_value(scratch, *row, assignment.value, flags_origin);
  }
}
}  // namespace settings
