#include "models/removal.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/resolve.h"
#include "models/sidecar.h"
#include "models/store.h"
#include "support/error.h"
#include "support/os/file_lock.h"
#include "support/os/paths.h"

namespace models {
namespace {
namespace fs = std::filesystem;
using support::Error;

// Where the name itself lies. Unlike its canonical path, that tells a link from its target.
fs::path place_of(const fs::path& path) {
  std::error_code gone;
  return fs::weakly_canonical(fs::absolute(path).parent_path(), gone) / path.filename();
}

// What pulls have left in the folder of one repository.
class Fetched {
 public:
  explicit Fetched(fs::path folder) : folder_(std::move(folder)) {
    std::vector<std::string> names;
    std::error_code gone;
    for (fs::recursive_directory_iterator entry(folder_, gone), end; entry != end; entry.increment(gone)) {
      if (fs::is_directory(entry->symlink_status(gone))) continue;
      fs::path name = entry->path().lexically_relative(folder_);
      if (*name.begin() == conversion_folder_name) {
        conversion_.push_back(entry->path());
        continue;
      }
      if (name.extension() == partial_extension) name.replace_extension().replace_extension();
      files_.emplace(names.emplace_back(name), entry->path());
    }
    variants_ = all_variants(names);
  }

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const std::vector<Variant>& variants() const { return variants_; }
  [[nodiscard]] const std::vector<fs::path>& conversion() const { return conversion_; }

  // With those that lack a shard.
  [[nodiscard]] std::vector<Variant> models() const {
    std::vector<Variant> found = variants_;
    std::erase_if(found, [](const Variant& variant) { return !is_model({variant.stem, variant.files}); });
    return found;
  }

  [[nodiscard]] std::vector<fs::path> files_of(const Variant& variant) const {
    std::vector<fs::path> found;
    for (const auto& [name, path] : files_) {
      if (std::ranges::count(variant.files, name) > 0) found.push_back(path);
    }
    return found;
  }

 private:
  fs::path folder_;
  std::multimap<std::string, fs::path> files_;  // By the name that each has once it is whole.
  std::vector<Variant> variants_;
  std::vector<fs::path> conversion_;
};

struct Target {
  Fetched fetched;
  std::optional<Variant> variant;  // Nothing if the folder holds no model, but perhaps what is left of one.
};

std::string repository_at(const fs::path& folder) { return folder.parent_path().filename() / folder.filename(); }

Error not_ours(const std::string& name, Owner owner) {
  return {fmt::format("{} belongs to {}, and foretype deletes only what it fetched", name, name_of(owner)),
          "remove it with that program"};
}

std::optional<Target> target_of(const std::string& name, const Source& source) {
  for (const fs::path& folder : repository_folders()) {
    if (!is_same_repository(repository_at(folder), source.repository)) continue;
    Fetched fetched(folder);
    const std::vector<Variant> models = fetched.models();
    if (models.size() > 1 && !source.quant && find_in_catalogue(name) == nullptr) {
      std::vector<std::string> quants(models.size());
      std::ranges::transform(models, quants.begin(), [&](const Variant& model) { return quant_of(model, models); });
      throw Error(fmt::format("{} models of {} are here", models.size(), source.repository),
                  fmt::format("name one as {}:QUANT, with one of {}", name, fmt::join(quants, ", ")));
    }
    std::optional<Variant> variant = choose_variant(models, source.quant);
    if (variant || models.empty()) return Target{std::move(fetched), std::move(variant)};
  }
  return std::nullopt;
}

std::optional<Target> target_at(const fs::path& file) {
  for (const fs::path& folder : repository_folders()) {
    const Fetched fetched(folder);
    for (const Variant& variant : fetched.variants()) {
      const std::vector<fs::path> files = fetched.files_of(variant);
      if (std::ranges::count(files, place_of(file), place_of) > 0) return Target{fetched, variant};
    }
  }
  return std::nullopt;
}

// Our folder may hold a link to one of theirs.
void require_no_other_owner(const std::string& name, const fs::path& file) {
  for (const ModelDirectory& directory : model_directories()) {
    const auto is_it = [&](const std::string& theirs) { return place_of(directory.prefix + theirs) == place_of(file); };
    if (directory.owner != Owner::foretype && std::ranges::any_of(directory.files, is_it))
      throw not_ours(name, directory.owner);
  }
}

[[noreturn]] void refuse_removal(const std::string& name, const std::optional<Source>& source) {
  if (!source) {
    const fs::path file = resolve_model(name);
    require_no_other_owner(name, file);
    throw Error(fmt::format("{} was not fetched by foretype, which deletes only its own downloads", file.string()),
                "delete the file yourself");
  }
  if (const std::optional<StoredModel> model = find_stored(*source)) throw not_ours(name, model->owner);
  throw Error(fmt::format("the model {} is not on this machine", name), "`foretype models` lists those that are");
}

// The model's own sidecars, and those of a repository that is left without a model.
std::vector<fs::path> sidecars_of(const Target& target, bool is_last) {
  std::vector<fs::path> found;
  if (target.variant) found = stored_sidecars(target.fetched.folder() / target.variant->files.front());
  std::erase_if(found, [](const fs::path& sidecar) { return !target_at(sidecar); });
  for (const Variant& variant : target.fetched.variants()) {
    if (!is_last || !is_sidecar(variant)) continue;
    std::ranges::copy(target.fetched.files_of(variant), std::back_inserter(found));
  }
  return found;
}

void add_unneeded_sidecars(Removal& removal, const std::vector<fs::path>& sidecars, std::vector<fs::path> others) {
  if (sidecars.empty()) return;
  for (const StoredModel& model : stored_models()) {
    if (!model.compatibility.problem) others.push_back(model.path);
  }
  std::vector<fs::path> needed;
  for (const fs::path& other : others) {
    if (removal.takes(other)) continue;
    needed.push_back(other);
    std::ranges::copy(stored_sidecars(other), std::back_inserter(needed));
  }
  for (const fs::path& sidecar : sidecars) {
    const Removal alone{.files = {sidecar}};
    const bool is_needed = std::ranges::any_of(needed, [&](const fs::path& path) { return alone.takes(path); });
    if (!is_needed && !removal.takes(sidecar)) removal.files.push_back(sidecar);
  }
}

// Up to our folder of models. A link to a folder stays.
void remove_empty_folders(fs::path folder) {
  std::error_code not_empty;
  for (; support::is_below(folder.native(), models_folder().native()); folder = folder.parent_path()) {
    if (fs::is_symlink(folder, not_empty)) return;
    if (fs::exists(folder, not_empty) && !fs::remove(folder, not_empty)) return;
  }
}
}  // namespace

bool Removal::takes(const fs::path& path) const {
  std::error_code gone;
  const fs::path target = fs::weakly_canonical(path, gone);
  return std::ranges::any_of(
      files, [&](const fs::path& file) { return place_of(file) == place_of(path) || place_of(file) == target; });
}

Removal plan_removal(const std::string& name, std::span<const fs::path> named_files) {
  const std::optional<Source> source = source_named(name);
  const std::optional<Target> target = source ? target_of(name, *source) : target_at(support::expand_home(name));
  if (!target) refuse_removal(name, source);
  // The name may fit one of our files loosely, and be that of another program's.
  if (const std::optional<StoredModel> meant = source && target->variant ? find_stored(*source) : std::nullopt;
      meant && meant->owner != Owner::foretype && meant->variant.stem != target->variant->stem)
    throw not_ours(name, meant->owner);

  Removal removal{.folder = target->fetched.folder()};
  if (target->variant) removal.files = target->fetched.files_of(*target->variant);
  const std::vector<Variant> models = target->fetched.models();
  const bool is_last = !target->variant || (models.size() == 1 && models.front().stem == target->variant->stem);
  if (is_last) std::ranges::copy(target->fetched.conversion(), std::back_inserter(removal.files));
  add_unneeded_sidecars(removal, sidecars_of(*target, is_last), {named_files.begin(), named_files.end()});
  if (removal.files.empty()) refuse_removal(name, source);
  for (const fs::path& file : removal.files) require_no_other_owner(name, file);
  return removal;
}

std::size_t remove_model(const Removal& removal, const std::function<void()>& before) {
  const fs::path lock_file = removal.folder / lock_file_name;
  const support::FileLock lock(lock_file, [&] {
    throw Error(fmt::format("{} is being pulled", repository_at(removal.folder)), "stop that pull, or let it end");
  });
  before();
  std::size_t freed = 0;
  for (const fs::path& file : removal.files) {
    std::error_code failure;
    const bool is_only_name = !fs::is_symlink(file, failure) && fs::hard_link_count(file, failure) == 1;
    const std::size_t bytes = is_only_name ? fs::file_size(file, failure) : 0;
    if (fs::remove(file, failure)) freed += bytes;
    if (failure)
      throw Error(fmt::format("cannot delete {}: {}", file.string(), failure.message()), "check its permissions");
  }
  if (const Fetched rest(removal.folder); rest.variants().empty() && rest.conversion().empty()) fs::remove(lock_file);
  for (const fs::path& file : removal.files) remove_empty_folders(file.parent_path());
  return freed;
}
}  // namespace models
