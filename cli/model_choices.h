// Which model the settings give each job, and what a first run would fetch.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/store.h"
#include "settings/settings.h"

namespace cli {
struct ModelChoice {
  std::string key;                   // "model", "chat.model" or "next_edit.model".
  std::optional<std::string> value;  // Nothing if the choice is automatic.
  std::string origin;
  std::optional<std::filesystem::path> file;  // Nothing if it is missing, or a server runs it.
  std::optional<std::string> url;             // Of that server.
  std::optional<std::string> problem;
};

// `model` comes first. The others are left out where they have no model of their own. It reads only files' headers.
[[nodiscard]] std::vector<ModelChoice> model_choices(const settings::LoadedSettings& settings);

// False if either is missing.
[[nodiscard]] bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);
// The shortest value of `model` that gives this file.
[[nodiscard]] std::string name_of_model(const std::filesystem::path& file, std::span<const models::StoredModel> stored);

// What `foretype pull` fetches without a name: the `model` setting, or else this machine's default.
[[nodiscard]] std::string model_to_pull(const settings::Settings& settings);
// What refactors and questions would lack beside the model of that name. Null if the settings see to them.
[[nodiscard]] const models::CatalogueEntry* chat_model_to_offer(const std::string& name,
                                                                const settings::Settings& settings);
// Tells the user of that model on stderr, if there is one.
void mention_chat_model(const std::string& name, const settings::Settings& settings);
}  // namespace cli
