// The models that have been pulled: one folder for each repository, laid out like the repository itself.
// A file gets its final name only once it is whole and checked, so there is no index to keep in step.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/hub/catalogue.h"
#include "engine/hub/source.h"

namespace engine::hub {
struct StoredModel {
  std::string name;            // A value of the `model` setting that gives this model.
  std::filesystem::path path;  // Of its first shard.
  std::size_t bytes = 0;
  const CatalogueEntry* entry = nullptr;  // If the catalogue has it.
};

[[nodiscard]] std::filesystem::path models_folder();
[[nodiscard]] std::filesystem::path repository_folder(const Source& source);

[[nodiscard]] std::optional<std::filesystem::path> find_stored(const Source& source);
// In the catalogue's order, and then the others by name.
[[nodiscard]] std::vector<StoredModel> stored_models();
[[nodiscard]] Fit fit(const StoredModel& model, const Machine& machine);

// The catalogue's best that is quick here; failing that, one that is slow or that we do not know; then the starter.
[[nodiscard]] std::optional<StoredModel> best_stored_model(const Machine& machine);
}  // namespace engine::hub
