// `foretype rm`: deletes a model that foretype fetched, and leaves no setting or server holding on to it.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/model_choices.h"
#include "cli/running_server.h"
#include "cli/sidecar_offer.h"
#include "models/removal.h"
#include "models/resolve.h"
#include "server/daemon/control.h"
#include "settings/edit_file.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {
// Each setting that names a file, with that file.
using NamedFiles = std::vector<std::pair<std::string, std::filesystem::path>>;

// Beside a server's URL, a model on this machine gives the tokenizer.
std::optional<std::filesystem::path> file_named_by(const ModelChoice& choice) try {
  if (!choice.value) return std::nullopt;
  return choice.url ? models::resolve_model(choice.value) : choice.file;
} catch (const support::Error&) {
  return std::nullopt;  // It is one of the server's own names.
}

NamedFiles files_named_in(const settings::LoadedSettings& settings) {
  NamedFiles named;
  for (const ModelChoice& choice : model_choices(settings)) {
    if (const auto file = file_named_by(choice)) named.emplace_back(choice.key, *file);
  }
  if (settings.values.engine_mtp) named.emplace_back("engine.mtp", *settings.values.engine_mtp);
  return named;
}

// The states in which the server has taken the file up, or has it in memory.
std::vector<std::string> states_in_server(const models::Removal& removal) {
  std::vector<std::string> states;
  const std::optional<nlohmann::json> report = report_if_running(server::server_report);
  for (const nlohmann::json& model : report ? report->at("models") : nlohmann::json::array()) {
    if (model.at("path").is_string() && removal.takes(model.at("path").get<std::string>()))
      states.push_back(model.at("state"));
  }
  return states;
}

class Remove : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {
        {"MODEL", "MODEL", "A name or a path from `foretype models`", take_text(name_), true},
        {"-y,--yes", "", "Delete it without asking, even if it is loaded or a setting names it", take_switch(agreed_)},
        {"--json", "", "Print the outcome as JSON", take_switch(json_)}};
  }

  ExitCode run(const CommonFlags& /*flags*/) override {
    if (name_.empty()) throw UsageError("the model's name is empty", "run `foretype models` for the names");
    const settings::LoadedSettings settings = settings::load_settings({});
    if (!settings.errors.empty()) throw std::runtime_error(settings.errors.front());
    const NamedFiles named = files_named_in(settings);
    std::vector<std::filesystem::path> named_files(named.size());
    std::ranges::transform(named, named_files.begin(), &NamedFiles::value_type::second);
    const models::Removal removal = models::plan_removal(name_, named_files);

    std::vector<std::string> keys;
    for (const auto& [key, file] : named) {
      if (removal.takes(file)) keys.push_back(key);
    }
    const std::vector<std::string> states = states_in_server(removal);
    const bool is_loaded = std::ranges::count(states, "loaded") + std::ranges::count(states, "loading") > 0;
    require_consent(keys, is_loaded);

    const std::size_t freed = models::remove_model(removal, [&] {
      for (const std::string& key : keys) settings::write_setting(settings::user_settings_file(), key, std::nullopt);
    });
    // The disk has its room back only once the server has let go of the file.
    if (!keys.empty() || !states.empty()) static_cast<void>(report_if_running(server::reload_server));
    json_ ? print_as_json(removal, freed, keys) : print_as_text(freed, keys, !keys.empty() || is_loaded);
    return ExitCode::done;
  }

 private:
  void require_consent(const std::vector<std::string>& keys, bool is_loaded) const {
    if (agreed_ || (keys.empty() && !is_loaded)) return;
    const std::string cause =
        keys.empty() ? name_ + " is in use by the shared server"
                     : fmt::format("{} is in use, as `{}` in your settings", name_, fmt::join(keys, "` and `"));
    if (ask_yes_or_no(harmless(cause) + ". Delete it?").value_or(false)) return;
    throw support::Error(
        cause, fmt::format("choose another with `foretype use`, or run `foretype rm --yes {}`", shell_word(name_)),
        support::ErrorKind::needs_consent);
  }

  static void print_as_json(const models::Removal& removal, std::size_t freed, const std::vector<std::string>& keys) {
    print_json({{"removed", std::vector<std::string>(removal.files.begin(), removal.files.end())},
                {"freed_bytes", freed},
                {"unset", keys}});
  }

  void print_as_text(std::size_t freed, const std::vector<std::string>& keys, bool was_in_use) const {
    std::string text = fmt::format("Removed {}, which freed {}.\n", name_, support::byte_size(freed));
    for (const std::string& key : keys)
      text += fmt::format("`{}` is now unset in {}.\n", key, settings::user_settings_file().string());
    if (was_in_use) {
      const ModelChoice now = model_choices(settings::load_settings({})).front();
      if (now.file) text += fmt::format("Suggestions use {}.\n", name_of_model(*now.file, models::stored_models()));
      if (!now.file && !now.value && !now.url) text += "No model is left; `foretype pull` fetches one.\n";
    }
    print_exactly(harmless(text));
  }

  std::string name_;
  bool agreed_ = false;
  bool json_ = false;
};
}  // namespace

NamedCommand rm_command() { return {"rm", "Delete a model that foretype fetched", std::make_unique<Remove>()}; }
}  // namespace cli
