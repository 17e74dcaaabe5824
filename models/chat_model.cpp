#include "models/chat_model.h"

#include <algorithm>
#include <array>
#include <vector>

namespace models {
namespace {
// Best first. The starter follows instructions too poorly to be chosen unasked.
constexpr std::array chat_model_names{"qwen3.6-35b-a3b", "qwen3.6-35b-a3b-q3", "qwen3.6-35b-a3b-iq3",
                                      "qwen3.5-4b",      "qwen3.5-0.8b",       "granite-4.0-350m"};

// An answer need not keep up with typing, so few cores rule nothing out.
std::vector<const CatalogueEntry*> chat_models_beside(std::size_t base_bytes, const Machine& machine) {
  std::vector<const CatalogueEntry*> suitable;
  for (const char* name : chat_model_names) {
    const CatalogueEntry* entry = find_in_catalogue(name);
    const bool runs_well = entry->quick_with_cores || fit(*entry, machine) == Fit::quick;
    if (runs_well && fits_in_memory(base_bytes + entry->bytes, machine)) suitable.push_back(entry);
  }
  return suitable;
}

const CatalogueEntry* base_model_of(std::string_view repository) {
  const auto found = std::ranges::find_if(catalogue(), [&](const CatalogueEntry& entry) {
    return entry.training == Training::base && is_same_repository(parse_source(entry.source).repository, repository);
  });
  return found == catalogue().end() ? nullptr : &*found;
}

std::optional<StoredModel> stored_beside(const CatalogueEntry& base, const support::Environment& environment) {
  for (const CatalogueEntry* entry : chat_models_beside(base.bytes, this_machine())) {
    std::optional<StoredModel> model = find_stored(parse_source(entry->source), environment);
    if (model && !model->compatibility.problem) return model;
  }
  return std::nullopt;
}
}  // namespace

const CatalogueEntry* chat_model_beside(std::size_t base_bytes, const Machine& machine) {
  const std::vector<const CatalogueEntry*> suitable = chat_models_beside(base_bytes, machine);
  return suitable.empty() ? nullptr : suitable.front();
}

std::optional<StoredModel> stored_chat_model(const std::filesystem::path& model,
                                             const support::Environment& environment) {
  const CatalogueEntry* base = base_model_of(repository_holding(model, model_directories(environment)));
  return base == nullptr ? std::nullopt : stored_beside(*base, environment);
}

const CatalogueEntry* missing_chat_model(const Source& source) {
  const CatalogueEntry* base = base_model_of(source.repository);
  return base == nullptr || stored_beside(*base, {}) ? nullptr : chat_model_beside(base->bytes, this_machine());
}
}  // namespace models
