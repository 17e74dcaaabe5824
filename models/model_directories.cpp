#include "models/model_directories.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <tuple>

#include "models/source.h"
#include "support/json.h"
#include "support/os/environment.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"

namespace models {
using support::field;
using support::Json;

namespace {
namespace fs = std::filesystem;

constexpr std::size_t any_depth = std::numeric_limits<std::size_t>::max();
// Below a repository. The user may have given LM Studio a folder that holds much else.
constexpr std::size_t lm_studio_depth = 1;

// Sorted, without hidden ones. Their owner may be adding and removing some meanwhile.
std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); entry != fs::directory_iterator(); entry.increment(failure)) {
    if (std::string name = entry->path().filename(); !name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

// Links to files count. Links to folders are not followed, since they may form a loop.
void add_ggufs(ModelDirectory& directory, const fs::path& below, std::size_t depth) {
  for (const std::string& name : names_in(directory.prefix / below)) {
    const fs::path path = directory.prefix / below / name;
    std::error_code gone;
    if (name.ends_with(".gguf") && fs::is_regular_file(path, gone)) {
      directory.files.push_back(below / name);
    } else if (depth > 0 && fs::is_directory(fs::symlink_status(path, gone))) {
      add_ggufs(directory, below / name, depth - 1);
    }
  }
}

ModelDirectory directory_in(const fs::path& folder, Owner owner, const std::string& repository, std::size_t depth) {
  ModelDirectory directory{
      .owner = owner, .repository = is_repository_name(repository) ? repository : "", .prefix = folder / ""};
  add_ggufs(directory, "", depth);
  return directory;
}

// A pipe under the file's name would block, so it reads as empty.
std::ifstream open_if_regular(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) ? std::ifstream(path) : std::ifstream();
}

std::string first_line(const fs::path& path) {
  std::string line;
  std::getline(open_if_regular(path), line);
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line;
}

// A relative path is ignored: the shared server works in another folder than its clients.
std::optional<fs::path> absolute_folder(const std::optional<std::string>& text,
                                        const support::Environment& environment) {
  const fs::path folder = support::expand_home(text.value_or(""), environment);
  return folder.is_absolute() ? std::optional(folder) : std::nullopt;
}

std::optional<fs::path> folder_from(const char* variable, const support::Environment& environment) {
  return absolute_folder(environment.get(variable), environment);
}

// owner/repo/file
void add_nested(std::vector<ModelDirectory>& directories, const fs::path& root, Owner owner, std::size_t depth) {
  for (const fs::path author : names_in(root)) {
    for (const std::string& name : names_in(root / author))
      directories.push_back(directory_in(root / author / name, owner, author / name, depth));
  }
}

// models--owner--repo/snapshots/commit/file, where the file is a link to a blob and refs/main names a commit.
void add_snapshots(std::vector<ModelDirectory>& directories, const fs::path& root, Owner owner) {
  constexpr std::string_view mark = "models--";
  for (const std::string& name : names_in(root)) {
    if (!name.starts_with(mark)) continue;
    std::string repository = name.substr(mark.size());
    if (const std::size_t separator = repository.find("--"); separator != std::string::npos)
      repository.replace(separator, 2, "/");

    // A snapshot holds only what was asked for at that commit, so an older one may have the only copy of a file.
    const fs::path snapshots = root / name / "snapshots";
    const std::string present = first_line(root / name / "refs" / "main");
    std::vector<std::tuple<bool, fs::file_time_type, std::string>> commits;
    std::error_code gone;
    for (const std::string& commit : names_in(snapshots))
      commits.emplace_back(commit == present, fs::last_write_time(snapshots / commit, gone), commit);
    std::ranges::sort(commits, std::greater{});
    for (const auto& [is_present, time, commit] : commits)
      directories.push_back(directory_in(snapshots / commit, owner, repository, any_depth));
  }
}

// Of a file called owner_repo_file.gguf. Underscores occur inside names too, so it takes a file called
// manifest=owner=repo=tag.json to tell, or else a repository's name that ends in GGUF.
std::string repository_of_flat_file(const std::string& file, const std::vector<std::string>& neighbours) {
  constexpr std::string_view mark = "manifest=";
  std::string longest;
  for (const std::string& name : neighbours) {
    if (!name.starts_with(mark)) continue;
    std::string repository = name.substr(mark.size(), name.rfind('=') - mark.size());
    const std::size_t separator = repository.find('=');
    if (separator == std::string::npos || repository.size() <= longest.size()) continue;
    if (file.starts_with(repository.replace(separator, 1, "_") + "_")) longest = repository.replace(separator, 1, "/");
  }
  if (!longest.empty()) return longest;
  const std::size_t end = support::lower_case(file).find("gguf_");
  const std::size_t separator = file.find('_');
  return end != std::string::npos && separator < end ? file.substr(0, end + 4).replace(separator, 1, "/") : "";
}

// What llama.cpp wrote before it took up Hugging Face's layout, and still writes for a plain URL.
void add_flat(std::vector<ModelDirectory>& directories, const fs::path& root) {
  const std::vector<std::string> names = names_in(root);
  const ModelDirectory all = loose_directory(root);
  std::map<std::string, ModelDirectory> by_repository;
  for (const std::string& file : all.files) {
    std::string repository = repository_of_flat_file(file, names);
    if (!is_repository_name(repository)) repository.clear();
    const std::size_t start = repository.empty() ? 0 : repository.size() + 1;
    const ModelDirectory empty{Owner::llama_cpp, repository, all.prefix + file.substr(0, start)};
    by_repository.try_emplace(repository, empty).first->second.files.push_back(file.substr(start));
  }
  for (auto& [repository, directory] : by_repository) directories.push_back(std::move(directory));
}

fs::path hugging_face_folder(const fs::path& caches, const support::Environment& environment) {
  if (const auto folder = folder_from("HF_HUB_CACHE", environment)) return *folder;
  if (const auto folder = folder_from("HUGGINGFACE_HUB_CACHE", environment)) return *folder;
  return folder_from("HF_HOME", environment).value_or(caches / "huggingface") / "hub";
}

std::vector<fs::path> lm_studio_folders(const support::Environment& environment) {
  const fs::path user = support::home_folder(environment);
  std::vector<fs::path> homes;
  if (const auto moved = absolute_folder(first_line(user / ".lmstudio-home-pointer"), environment))
    homes.push_back(*moved);
  // The last holds the settings of early versions.
  homes.insert(homes.end(), {user / ".lmstudio", user / ".cache" / "lm-studio",
                             support::config_folder(environment).parent_path() / "LM Studio"});
  std::vector<fs::path> folders;
  const auto add = [&](const std::optional<fs::path>& folder) {
    if (folder && std::ranges::count(folders, *folder) == 0) folders.push_back(*folder);
  };
  for (const fs::path& home : homes) {
    const Json settings = Json::parse(open_if_regular(home / "settings.json"), nullptr, false);
    if (const Json& chosen = field(settings, "downloadsFolder"); chosen.is_string())
      add(absolute_folder(chosen.get<std::string>(), environment));
    add(home / "models");
  }
  return folders;
}
}  // namespace

std::string_view name_of(Owner owner) {
  constexpr std::array names{"foretype", "Hugging Face", "llama.cpp", "LM Studio", "the settings"};
  return names.at(static_cast<std::size_t>(owner));
}

std::vector<ModelDirectory> model_directories(const support::Environment& environment) {
  const fs::path caches = support::cache_folder(environment).parent_path();
  const fs::path llama_cpp = folder_from("LLAMA_CACHE", environment).value_or(caches / "llama.cpp");
  std::vector<ModelDirectory> all;
  add_nested(all, models_folder(environment), Owner::foretype, any_depth);
  add_snapshots(all, hugging_face_folder(caches, environment), Owner::hugging_face);
  add_snapshots(all, llama_cpp, Owner::llama_cpp);
  add_flat(all, llama_cpp);
  for (const fs::path& folder : lm_studio_folders(environment))
    add_nested(all, folder, Owner::lm_studio, lm_studio_depth);
  std::erase_if(all, [](const ModelDirectory& directory) { return directory.files.empty(); });
  return all;
}

std::string repository_holding(const fs::path& model, std::span<const ModelDirectory> directories) {
  for (const ModelDirectory& directory : directories) {
    const auto is_it = [&](const std::string& file) {
      std::error_code gone;
      return fs::equivalent(directory.prefix + file, model, gone);
    };
    if (!directory.repository.empty() && std::ranges::any_of(directory.files, is_it)) return directory.repository;
  }
  return "";
}

fs::path models_folder(const support::Environment& environment) {
  return support::cache_folder(environment) / "models";
}

fs::path repository_folder(std::string_view repository) { return models_folder() / support::lower_case(repository); }

std::vector<fs::path> repository_folders() {
  std::vector<fs::path> folders;
  const fs::path root = models_folder();
  for (const std::string& author : names_in(root)) {
    for (const std::string& name : names_in(root / author)) folders.push_back(root / author / name);
  }
  return folders;
}

ModelDirectory loose_directory(const fs::path& folder) { return directory_in(folder, Owner::foretype, "", 0); }
}  // namespace models
