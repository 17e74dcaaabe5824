#include "models/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <tuple>

#include "support/text/ascii.h"

namespace models {
namespace {
namespace fs = std::filesystem;

StoredModel unjudged_model(const ModelDirectory& directory, const Variant& variant) {
  const std::string path = directory.prefix + variant.files.front();
  StoredModel model{
      .name = path, .path = path, .owner = directory.owner, .repository = directory.repository, .variant = variant};
  for (const std::string& file : variant.files) {
    std::error_code gone;
    if (const std::size_t bytes = fs::file_size(directory.prefix + file, gone); !gone) model.bytes += bytes;
  }
  return model;
}

// In the directories' order. A file that several snapshots or programs link to comes once.
std::vector<StoredModel> gather(const std::function<bool(const ModelDirectory&)>& is_wanted,
                                const support::Environment& environment) {
  std::vector<StoredModel> models;
  std::set<std::tuple<std::string, fs::path, std::size_t>> seen;
  for (const ModelDirectory& directory : model_directories(environment)) {
    if (!is_wanted(directory)) continue;
    for (const Variant& variant : all_variants(directory.files)) {
      StoredModel model = unjudged_model(directory, variant);
      std::error_code gone;
      if (!seen.emplace(support::lower_case(directory.repository), fs::canonical(model.path, gone), model.bytes).second)
        continue;
      model.compatibility = check_compatibility(model.path);
      models.push_back(std::move(model));
    }
  }
  return models;
}

// Ours keeps its name when it is damaged, so that loading says why and `pull` fixes it.
bool answers_to(const StoredModel& model, const std::string& repository) {
  return is_same_repository(model.repository, repository) && is_model(model.variant) &&
         (model.owner == Owner::foretype || !model.compatibility.problem);
}

std::vector<Variant> variants_of(std::span<const StoredModel> models, const std::string& repository) {
  std::vector<Variant> variants;
  for (const StoredModel& model : models) {
    if (answers_to(model, repository) && std::ranges::count(variants, model.variant.stem, &Variant::stem) == 0)
      variants.push_back(model.variant);
  }
  return variants;
}

StoredModel* pick(std::span<StoredModel> models, const Source& source) {
  const std::optional<Variant> variant = choose_variant(variants_of(models, source.repository), source.quant);
  if (!variant) return nullptr;
  return &*std::ranges::find_if(models, [&](const StoredModel& model) {
    return answers_to(model, source.repository) && model.variant.stem == variant->stem;
  });
}

std::vector<StoredModel> named_and_sorted(std::vector<StoredModel> models) {
  for (StoredModel& model : models) {
    const Source source{model.repository, quant_of(model.variant, variants_of(models, model.repository))};
    if (pick(models, source) == &model)
      model.name = fmt::format("{}{}:{}", source_prefix, source.repository, *source.quant);
  }
  for (const CatalogueEntry& entry : catalogue()) {
    if (StoredModel* model = pick(models, parse_source(entry.source))) {
      model->name = entry.name;
      model->entry = &entry;
    }
  }
  std::ranges::sort(models, {}, [](const StoredModel& model) {
    return std::tuple(model.entry == nullptr, model.entry, model.name == model.path.native(), model.name);
  });
  return models;
}

bool is_ours_or_catalogued(const ModelDirectory& directory) {
  return directory.owner == Owner::foretype || std::ranges::any_of(catalogue(), [&](const CatalogueEntry& entry) {
           return is_same_repository(parse_source(entry.source).repository, directory.repository);
         });
}
}  // namespace

std::vector<StoredModel> stored_models(const support::Environment& environment) {
  return named_and_sorted(gather([](const ModelDirectory&) { return true; }, environment));
}

StoredModel model_at(const fs::path& file) {
  ModelDirectory directory = loose_directory(file.parent_path());
  directory.owner = Owner::user;
  Variant own{.stem = file.stem(), .files = {file.filename()}};
  for (Variant& variant : all_variants(directory.files)) {
    if (std::ranges::count(variant.files, file.filename().native()) > 0) own = std::move(variant);
  }
  StoredModel model = unjudged_model(directory, own);
  model.compatibility = check_compatibility(model.path);
  return model;
}

std::optional<StoredModel> find_stored(const Source& source, const support::Environment& environment) {
  std::vector<StoredModel> models = gather(
      [&](const ModelDirectory& directory) { return is_same_repository(directory.repository, source.repository); },
      environment);
  const StoredModel* model = pick(models, source);
  return model == nullptr ? std::nullopt : std::optional(*model);
}

Fit fit(const StoredModel& model, const Machine& machine) {
  if (model.entry != nullptr) return fit(*model.entry, machine);
  return fits_in_memory(model.bytes, machine) ? Fit::slow : Fit::too_large;
}

std::optional<StoredModel> best_stored_model(const Machine& machine, const support::Environment& environment) {
  std::vector<StoredModel> models = named_and_sorted(gather(is_ours_or_catalogued, environment));
  std::erase_if(models, [&](const StoredModel& model) {
    if (model.entry != nullptr && model.entry->training == Training::next_edits) return true;
    return model.owner == Owner::foretype ? !is_model(model.variant) : fit(model, machine) != Fit::quick;
  });
  if (models.empty()) return std::nullopt;
  return *std::ranges::min_element(models, {}, [&](const StoredModel& model) {
    const Fit how = fit(model, machine);
    return std::tuple(model.compatibility.problem.has_value(), how == Fit::too_large, model.entry == &starter(), how);
  });
}
}  // namespace models
