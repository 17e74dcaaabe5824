// The models on this machine, whoever fetched them: what each is called, and which one a name picks.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/catalogue.h"
#include "models/compatibility.h"
#include "models/model_directories.h"
#include "models/source.h"
#include "models/variants.h"
#include "support/os/environment.h"

namespace models {
// A GGUF file, or a set of shards.
struct StoredModel {
  std::string name;            // A value of the `model` setting that gives it: its path, for want of a shorter one.
  std::filesystem::path path;  // Of its first shard.
  std::size_t bytes = 0;
  Owner owner = Owner::foretype;
  std::string repository;  // Empty if unknown.
  Variant variant;
  Compatibility compatibility;
  const CatalogueEntry* entry = nullptr;  // If the catalogue has it.
};

// Also those that cannot run. In the catalogue's order, and then the others by name.
[[nodiscard]] std::vector<StoredModel> stored_models(const support::Environment& environment = {});

// A file outside the folders that are searched, with the shards beside it.
[[nodiscard]] StoredModel model_at(const std::filesystem::path& file);

// Our own copy if there is one, else another program's that can run.
[[nodiscard]] std::optional<StoredModel> find_stored(const Source& source,
                                                     const support::Environment& environment = {});

[[nodiscard]] Fit fit(const StoredModel& model, const Machine& machine);

// The catalogue's best that is quick here; failing that, one that is slow or that we do not know; then the starter.
// Another program's model counts only as the first kind, since nobody chose it for this work.
[[nodiscard]] std::optional<StoredModel> best_stored_model(const Machine& machine,
                                                           const support::Environment& environment = {});
}  // namespace models
