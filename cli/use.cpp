// `foretype use`: makes a model the user's choice, in config.toml, and has the running editors follow.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/fetcher.h"
#include "cli/json_output.h"
#include "cli/model_choices.h"
#include "cli/running_server.h"
#include "completion/prompt/family.h"
#include "engine/engine.h"
#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "models/resolve.h"
#include "server/daemon/control.h"
#include "settings/edit_file.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {
struct ModelUse {
  std::string key;
  std::string_view work;  // As the subject of a sentence.
};

// A path is stored whole, since each editor starts the server in a folder of its own.
std::string value_for(const std::string& name, const std::filesystem::path& file) {
  return models::source_named(name) ? name : file.string();
}

bool follows_instructions(const std::filesystem::path& file) {
  const engine::Gguf gguf(file);
  const engine::ModelInfo info{.name = std::string(gguf.string("general.name").value_or(file.stem().native())),
                               .architecture = std::string(gguf.string("general.architecture").value_or(""))};
  return completion::is_instruct(info, engine::Tokenizer(gguf));
}

void require_made_for(const ModelUse& use, const std::string& name) {
  const models::CatalogueEntry* entry = models::find_in_catalogue(name);
  if (entry == nullptr || entry->training != models::Training::next_edits || use.key == "next_edit.model") return;
  throw support::Error(name + " is trained for next edits alone", "run `foretype use --next-edit " + name + "`");
}

void require_usable(const ModelUse& use, const std::string& name, const std::filesystem::path& file) {
  const char* hint = "run `foretype models`, and choose another";
  if (const std::optional<std::string> problem = models::check_compatibility(file).problem) {
    const std::size_t end = problem->find("; ");  // Some come with a better hint.
    throw support::Error(fmt::format("{} cannot run: {}", name, problem->substr(0, end)),
                         end == std::string::npos ? hint : problem->substr(end + 2));
  }
  if (use.key == "chat.model" && !follows_instructions(file))
    throw support::Error(name + " is a base model, which cannot refactor or answer questions", hint);
}

// Gives a sentence for each editor, and for `foretype serve`, that has another value from elsewhere than the file.
std::vector<std::string> overrides_in(const nlohmann::json& report, const std::string& key,
                                      const std::optional<std::string>& value, const std::filesystem::path& file) {
  std::vector<std::string> sentences;
  const auto look_at = [&](const nlohmann::json& owner, const std::string& who) {
    for (const nlohmann::json& setting : owner.at("settings")) {
      const std::string origin = setting.at("origin");
      const std::string theirs = setting.at("value");
      if (setting.at("key") != key || origin == file.native() || theirs == value) continue;
      sentences.push_back(fmt::format("{} has `{}` set to {} by {}, which overrides this; remove it there.", who, key,
                                      theirs, origin == "the editor" ? "its own settings" : origin));
    }
  };
  look_at(report.at("server"), "`foretype serve`");
  for (const nlohmann::json& workspace : report.at("workspaces")) {
    const nlohmann::json& folders = workspace.at("folders");
    look_at(workspace, folders.empty() ? "An editor" : "The editor in " + folders.front().get<std::string>());
  }
  return sentences;
}

class Use : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"MODEL", "MODEL", "A name from `foretype models`, hf:owner/repo[:quant] or a GGUF file", take_text(name_)},
            {"--chat", "", "Use it for refactors and questions alone", take_switch(for_chat_)},
            {"--next-edit", "", "Use it for next edits alone", take_switch(for_next_edits_)},
            {"--auto", "", "Remove the setting, so that foretype chooses", take_switch(automatic_)},
            {"-y,--yes", "", "Fetch a missing model without asking", take_switch(agreed_)},
            {"--json", "", "Print the outcome as JSON", take_switch(json_)}};
  }

  ExitCode run(const CommonFlags& /*flags*/) override {
    if (name_.empty() != automatic_)
      throw UsageError("give either a model or --auto", "run `foretype models` for the names");
    if (for_chat_ && for_next_edits_)
      throw UsageError("--chat and --next-edit exclude each other", "give one at a time");
    const ModelUse use = for_chat_         ? ModelUse{"chat.model", "Refactors and questions"}
                         : for_next_edits_ ? ModelUse{"next_edit.model", "Next edits"}
                                           : ModelUse{"model", "Suggestions"};
    const std::optional<std::string> value = automatic_ ? std::nullopt : std::optional(checked_value(use));
    const std::filesystem::path file = settings::user_settings_file();
    settings::write_setting(file, use.key, value);

    const std::optional<nlohmann::json> report = report_if_running(server::reload_server);
    const std::vector overrides = report ? overrides_in(*report, use.key, value, file) : std::vector<std::string>();
    const settings::LoadedSettings settings = settings::load_settings({});
    const std::string outcome = describe(use, settings);
    if (json_) {
      print_json({{"key", use.key},
                  {"value", value ? nlohmann::json(*value) : nlohmann::json()},
                  {"file", file.string()},
                  {"message", outcome},
                  {"overrides", overrides}});
      return ExitCode::done;
    }
    print_exactly(
        harmless(fmt::format("{} `{}` is {} in {}.\n", outcome, use.key, value ? "set" : "unset", file.string())));
    for (const std::string& sentence : overrides) fmt::print(stderr, "{}\n", harmless(sentence));
    if (const ModelChoice now = model_choices(settings).front(); now.file && !for_next_edits_)
      mention_chat_model(now.value ? *now.value : name_of_model(*now.file, models::stored_models()), settings.values);
    return ExitCode::done;
  }

 private:
  [[nodiscard]] std::string checked_value(const ModelUse& use) const {
    const settings::Settings settings = settings::load_settings({}).values;
    // Only the server knows which names it has. A file on this machine gives its tokenizer.
    if (!for_next_edits_ && (settings.engine_url || (for_chat_ && settings.chat_url))) {
      std::error_code missing;
      const bool is_tokenizer = name_.ends_with(".gguf") && std::filesystem::is_regular_file(name_, missing);
      return is_tokenizer ? models::resolve_model(name_).string() : name_;
    }
    require_made_for(use, name_);
    fetch_if_agreed();
    const std::filesystem::path file = models::resolve_model(name_);
    require_usable(use, name_, file);
    return value_for(name_, file);
  }

  void fetch_if_agreed() const {
    const std::optional<models::Source> source = models::source_named(name_);
    if (!source || models::find_stored(*source)) return;
    const models::CatalogueEntry* entry = models::find_in_catalogue(name_);
    const std::string size = entry != nullptr ? fmt::format(" ({})", support::byte_size(entry->bytes)) : "";
    if (agreed_ || ask_yes_or_no(fmt::format("{} is not here yet. Fetch it{}?", name_, size)).value_or(false))
      Fetcher(name_, {.agreed = agreed_ || entry != nullptr, .json = json_}).model(*source);
  }

  static std::string describe(const ModelUse& use, const settings::LoadedSettings& settings) {
    const std::vector<ModelChoice> choices = model_choices(settings);
    const auto own = std::ranges::find(choices, use.key, &ModelChoice::key);
    const ModelChoice& choice = own != choices.end() ? *own : choices.front();
    if (choice.url)
      return fmt::format("{} now use {} of the server at {}.", use.work, choice.value.value_or("the model"),
                         *choice.url);
    if (!choice.file) return fmt::format("{} have no model: {}.", use.work, choice.problem.value());
    return fmt::format("{} now use {}.", use.work,
                       choice.value ? *choice.value : name_of_model(*choice.file, models::stored_models()));
  }

  std::string name_;
  bool for_chat_ = false;
  bool for_next_edits_ = false;
  bool automatic_ = false;
  bool agreed_ = false;
  bool json_ = false;
};
}  // namespace

NamedCommand use_command() { return {"use", "Switch to a model, in every editor", std::make_unique<Use>()}; }
}  // namespace cli
