// `foretype models`: what is on this machine, what else would fit it, and what the settings use.
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/model_choices.h"
#include "cli/sidecar_offer.h"
#include "cli/terminal.h"
#include "models/catalogue.h"
#include "models/sidecar.h"
#include "models/store.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {

// A model that is here, or one of the catalogue that is not.
struct ModelRow {
  std::string name;
  std::size_t bytes = 0;
  std::string_view fit;
  const models::CatalogueEntry* entry = nullptr;
  std::optional<models::StoredModel> stored;
  std::optional<std::string> sidecar;
  std::optional<SidecarOffer> offer;
};

struct ModelList {
  std::vector<ModelRow> runnable;
  std::vector<ModelRow> refused;
  std::vector<ModelRow> absent;
  std::string_view default_name;
  std::optional<std::string> automatic_name;
  std::vector<std::pair<ModelChoice, std::optional<std::string>>> in_use;  // Each with its model's name.
  const models::CatalogueEntry* chat_offer = nullptr;
};

std::string_view describe(models::Fit fit) {
  if (fit == models::Fit::too_large) return "too large";
  return fit == models::Fit::quick ? "fits" : "fits, slow";
}

ModelRow row_of(const models::StoredModel& model, const models::Machine& machine) {
  // Of a model outside the catalogue we know only the size.
  const models::Fit fit = models::fit(model, machine);
  const bool speed_unknown = model.entry == nullptr && fit != models::Fit::too_large;
  ModelRow row{.name = model.name,
               .bytes = model.bytes,
               .fit = speed_unknown ? "fits" : describe(fit),
               .entry = model.entry,
               .stored = model};
  if (model.compatibility.mtp == models::Compatibility::Mtp::missing) {
    if (const auto sidecars = models::stored_sidecars(model.path); !sidecars.empty()) row.sidecar = sidecars.front();
    row.offer = offer_sidecar(model.name, model.path);
  }
  return row;
}

ModelList list_models(const settings::LoadedSettings& settings) {
  const models::Machine machine = models::this_machine();
  ModelList list{.default_name = models::default_model(machine).name};
  std::vector<models::StoredModel> stored = models::stored_models();
  for (const ModelChoice& choice : model_choices(settings)) {
    const auto is_it = [&](const models::StoredModel& model) { return is_same_file(model.path, *choice.file); };
    if (choice.file && std::ranges::none_of(stored, is_it)) stored.push_back(models::model_at(*choice.file));
    list.in_use.emplace_back(choice, choice.file ? name_of_model(*choice.file, stored) : choice.value);
  }
  list.chat_offer = chat_model_to_offer(model_to_pull(settings.values), settings.values);
  for (const models::StoredModel& model : stored)
    (model.compatibility.problem ? list.refused : list.runnable).push_back(row_of(model, machine));
  for (const models::CatalogueEntry& entry : models::catalogue()) {
    if (std::ranges::count(list.runnable, entry.name, &ModelRow::name) == 0)
      list.absent.push_back({std::string(entry.name), entry.bytes, describe(models::fit(entry, machine)), &entry});
  }
  if (const auto best = models::best_stored_model(machine)) list.automatic_name = best->name;
  return list;
}

std::string_view summary_of(const ModelRow& row) { return row.entry == nullptr ? "" : row.entry->summary; }

// Of a model outside the catalogue, only `use` finds out whether it can chat.
std::vector<std::string_view> settings_suited_by(const ModelRow& row) {
  const models::Training training = row.entry == nullptr ? models::Training::instruct : row.entry->training;
  if (training == models::Training::next_edits) return {"next_edit.model"};
  if (training == models::Training::base) return {"model", "next_edit.model"};
  return {"model", "chat.model", "next_edit.model"};
}

bool has_mtp(const ModelRow& row) {
  return row.sidecar || row.stored->compatibility.mtp == models::Compatibility::Mtp::built_in;
}

// Names and problems come from other programs' files.
void print_line(std::size_t indent, std::string_view text) { fmt::print("{:{}}{}\n", "", indent, harmless(text)); }

void print_columns(const ModelRow& row, std::string_view remark) {
  print_line(2, fmt::format("{:<20} {:>7}  {:<10}  {}", row.name, support::byte_size(row.bytes), row.fit, remark));
}

void print_choice(const ModelChoice& choice, const std::optional<std::string>& name) {
  const std::string place = choice.url ? " at " + *choice.url : "";
  const std::string reason = choice.value ? "from " + choice.origin : "automatic";
  print_line(
      2, fmt::format("{:<20} {}{}  ({})", choice.key, name.value_or(choice.url ? "the model" : "none"), place, reason));
  if (choice.problem) print_line(6, *choice.problem);
}

void print_as_text(const ModelList& list) {
  fmt::print("On this machine:\n");
  if (list.runnable.empty()) print_line(2, "nothing yet");
  for (const ModelRow& row : list.runnable) {
    const models::StoredModel& model = *row.stored;
    print_columns(row, fmt::format("{}{}; from {}", model.compatibility.architecture, has_mtp(row) ? ", MTP" : "",
                                   name_of(model.owner)));
    if (row.name != model.path.native()) print_line(6, model.path.string());
    if (row.sidecar) print_line(6, "with " + *row.sidecar);
    if (row.offer) print_line(6, row.offer->sentence);
  }

  if (!list.refused.empty()) fmt::print("\nFound too, but cannot run:\n");
  for (const ModelRow& row : list.refused) {
    print_line(2, fmt::format("{} (from {})", row.stored->path.string(), name_of(row.stored->owner)));
    print_line(6, *row.stored->compatibility.problem);
  }

  fmt::print("\nTo fetch with `foretype pull NAME`:\n");
  for (const ModelRow& row : list.absent) print_columns(row, summary_of(row));
  fmt::print("\nIn use:\n");
  for (const auto& [choice, name] : list.in_use) print_choice(choice, name);
  fmt::print("\nThe default for this machine is {}.\n", list.default_name);
  if (list.automatic_name) {
    print_line(0, fmt::format("Without a `model` setting, {} is used.", *list.automatic_name));
  }
  if (!list.runnable.empty()) print_line(0, "To switch to one that is here, run `foretype use NAME`.");
}

nlohmann::json text_or_null(const std::optional<std::string>& text) {
  return text ? nlohmann::json(*text) : nlohmann::json();
}

nlohmann::json json_of(const std::vector<ModelRow>& rows) {
  nlohmann::json items = nlohmann::json::array();
  for (const ModelRow& row : rows) {
    nlohmann::json& item = items.emplace_back(nlohmann::json{{"name", row.name},
                                                             {"bytes", row.bytes},
                                                             {"fit", row.fit},
                                                             {"summary", summary_of(row)},
                                                             {"suits", settings_suited_by(row)}});
    if (!row.stored) continue;
    item.update({{"path", row.stored->path.string()},
                 {"from", name_of(row.stored->owner)},
                 {"architecture", row.stored->compatibility.architecture},
                 {"problem", text_or_null(row.stored->compatibility.problem)},
                 {"mtp", has_mtp(row)},
                 {"sidecar", text_or_null(row.sidecar)},
                 {"sidecar_command", text_or_null(row.offer ? row.offer->command : std::nullopt)}});
  }
  return items;
}

nlohmann::json json_of(const ModelChoice& choice, const std::optional<std::string>& name) {
  return {{"key", choice.key},
          {"value", text_or_null(choice.value)},
          {"origin", choice.origin},
          {"name", text_or_null(name)},
          {"path", text_or_null(choice.file)},
          {"url", text_or_null(choice.url)},
          {"problem", text_or_null(choice.problem)}};
}

void print_as_json(const ModelList& list) {
  nlohmann::json in_use = nlohmann::json::array();
  for (const auto& [choice, name] : list.in_use) in_use.push_back(json_of(choice, name));
  const models::CatalogueEntry* chat = list.chat_offer;
  print_json({{"here", json_of(list.runnable)},
              {"cannot_run", json_of(list.refused)},
              {"to_fetch", json_of(list.absent)},
              {"default", list.default_name},
              {"automatic", text_or_null(list.automatic_name)},
              {"in_use", in_use},
              {"chat_offer",
               chat == nullptr ? nlohmann::json() : nlohmann::json{{"name", chat->name}, {"bytes", chat->bytes}}}});
}

class Models : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"--json", "", "Print the list as JSON", take_switch(json_)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    // A repository cannot name a model, and a bad setting is no reason to hide the list.
    const settings::LoadedSettings settings = settings::load_settings({.flags = flags.settings});
    for (const std::string& error : settings.errors) spdlog::warn("{}", error);
    const ModelList list = list_models(settings);
    json_ ? print_as_json(list) : print_as_text(list);
    return ExitCode::done;
  }

 private:
  bool json_ = false;
};
}  // namespace

NamedCommand models_command() {
  return {"models", "List the models that are here, in use or would fit", std::make_unique<Models>()};
}
}  // namespace cli
