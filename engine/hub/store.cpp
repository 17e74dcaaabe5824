#include "engine/hub/store.h"

#include <algorithm>
#include <tuple>

#include "engine/hub/variants.h"
#include "support/paths.h"

namespace engine::hub {
namespace {
namespace fs = std::filesystem;

std::vector<Variant> variants_in(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder, missing)) {
    if (file.is_regular_file(missing)) paths.push_back(file.path().lexically_relative(folder).string());
  }
  return model_variants(paths);
}

void add_repository(std::vector<StoredModel>& models, const fs::path& folder) {
  const std::string repository = folder.lexically_relative(models_folder()).string();
  const std::vector<Variant> variants = variants_in(folder);
  for (const Variant& variant : variants) {
    StoredModel model{.name = std::string(source_prefix) + repository + ":" + quant_of(variant, variants),
                      .path = folder / variant.files.front()};
    for (const std::string& file : variant.files) model.bytes += fs::file_size(folder / file);
    models.push_back(std::move(model));
  }
}
}  // namespace

fs::path models_folder() { return support::cache_folder() / "models"; }

fs::path repository_folder(const Source& source) { return models_folder() / lower_case(source.repository); }

std::optional<fs::path> find_stored(const Source& source) {
  const fs::path folder = repository_folder(source);
  const std::optional<Variant> variant = choose_variant(variants_in(folder), source.quant);
  if (!variant) return std::nullopt;
  return folder / variant->files.front();
}

std::vector<StoredModel> stored_models() {
  std::vector<StoredModel> models;
  std::error_code missing;
  for (const fs::path& owner : fs::directory_iterator(models_folder(), missing)) {
    for (const fs::path& folder : fs::directory_iterator(owner, missing)) add_repository(models, folder);
  }
  std::ranges::sort(models, {}, &StoredModel::name);

  auto others = models.begin();
  for (const CatalogueEntry& entry : catalogue()) {
    const std::optional<fs::path> path = find_stored(parse_source(entry.source));
    const auto model = std::find_if(others, models.end(), [&](const StoredModel& m) { return m.path == path; });
    if (model == models.end()) continue;
    model->name = entry.name;
    model->entry = &entry;
    std::rotate(others++, model, model + 1);
  }
  return models;
}

Fit fit(const StoredModel& model, const Machine& machine) {
  if (model.entry != nullptr) return fit(*model.entry, machine);
  return fits_in_memory(model.bytes, machine) ? Fit::slow : Fit::too_large;
}

std::optional<StoredModel> best_stored_model(const Machine& machine) {
  const std::vector<StoredModel> models = stored_models();
  if (models.empty()) return std::nullopt;
  return *std::ranges::min_element(models, {}, [&](const StoredModel& model) {
    const Fit how = fit(model, machine);
    return std::tuple(how == Fit::too_large, model.entry == &starter(), how);
  });
}
}  // namespace engine::hub
