#include "cli/model_choices.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/chat_model.h"
#include "models/resolve.h"
#include "settings/options.h"
#include "support/error.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {
const settings::SettingInForce& in_force(const settings::LoadedSettings& settings, std::string_view key) {
  return *std::ranges::find(settings.in_force, key, &settings::SettingInForce::key);
}

ModelChoice choice_of(const settings::LoadedSettings& settings, const std::string& key,
                      const std::optional<std::string>& value, const char* url_key) {
  ModelChoice choice{key, value, value ? in_force(settings, key).origin : "default"};
  if (url_key != nullptr) {
    choice.url = in_force(settings, url_key).value;
    return choice;
  }
  try {
    choice.file = models::resolve_model(value);
    choice.problem = models::check_compatibility(*choice.file).problem;
  } catch (const support::Error& error) {
    choice.problem = error.what();
  }
  return choice;
}
}  // namespace

std::vector<ModelChoice> model_choices(const settings::LoadedSettings& settings) {
  const settings::Settings& values = settings.values;
  const char* url_key = values.engine_url ? "engine.url" : nullptr;
  std::vector choices{choice_of(settings, "model", values.model, url_key)};
  if (settings::has_own_chat_engine(values)) {
    choices.push_back(choice_of(settings, "chat.model", values.chat_model, values.chat_url ? "chat.url" : url_key));
  } else if (const std::optional<std::filesystem::path> file = settings::automatic_chat_model(values)) {
    choices.push_back({.key = "chat.model", .origin = "default", .file = file});
  }
  if (values.next_edit_model)
    choices.push_back(choice_of(settings, "next_edit.model", values.next_edit_model, nullptr));
  return choices;
}

bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code missing;
  return std::filesystem::equivalent(one, other, missing);
}

std::string name_of_model(const std::filesystem::path& file, std::span<const models::StoredModel> stored) {
  const auto found = std::ranges::find_if(stored, [&](const auto& model) { return is_same_file(model.path, file); });
  return found == stored.end() ? file.string() : found->name;
}

std::string model_to_pull(const settings::Settings& settings) {
  const std::string setting = settings.model.value_or("");
  const bool is_on_hub = setting.starts_with(models::source_prefix) || models::find_in_catalogue(setting) != nullptr;
  return is_on_hub ? setting : std::string(models::default_model(models::this_machine()).name);
}

const models::CatalogueEntry* chat_model_to_offer(const std::string& name, const settings::Settings& settings) try {
  if (settings.engine_url || settings::has_own_chat_engine(settings) || settings.model.value_or(name) != name)
    return nullptr;
  const std::optional<models::Source> source = models::source_named(name);
  return source ? models::missing_chat_model(*source) : nullptr;
} catch (const support::Error&) {
  return nullptr;  // The name is malformed, which whoever fetches or loads it reports.
}

void mention_chat_model(const std::string& name, const settings::Settings& settings) {
  const models::CatalogueEntry* chat = chat_model_to_offer(name, settings);
  if (chat == nullptr) return;
  fmt::print(stderr, "{} only completes code. For refactors and questions, run `foretype pull {}` ({}).\n", name,
             chat->name, support::byte_size(chat->bytes));
}
}  // namespace cli
