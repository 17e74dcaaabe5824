// The instruct model that refactors and answers questions beside a base model of the catalogue.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "models/catalogue.h"
#include "models/source.h"
#include "models/store.h"

namespace models {
// The best that fits in memory beside a completion model of this size, and needs no GPU that the machine lacks.
[[nodiscard]] const CatalogueEntry* chat_model_beside(std::size_t base_bytes, const Machine& machine);

// The best of the same choice that is on this machine. Nothing unless the file is of a base model of the catalogue.
[[nodiscard]] std::optional<StoredModel> stored_chat_model(const std::filesystem::path& model,
                                                           const support::Environment& environment = {});

// What to fetch with this source. Null if it needs no chat model, one is here already, or none would fit.
[[nodiscard]] const CatalogueEntry* missing_chat_model(const Source& source);
}  // namespace models
