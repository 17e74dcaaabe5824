// `foretype pull`: fetches a model and prints its path.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/fetcher.h"
#include "cli/json_output.h"
#include "cli/model_choices.h"
#include "cli/project.h"
#include "cli/running_server.h"
#include "cli/sidecar_offer.h"
#include "models/resolve.h"
#include "server/daemon/control.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {
models::Source source_to_pull(const std::string& name) {
  if (const std::optional<models::Source> source = models::source_named(name)) return *source;
  const std::optional<std::string> likely = models::likely_model_name(name);
  const std::string guess = likely ? fmt::format("did you mean '{}'? If not, ", *likely) : "";
  throw support::Error(fmt::format("'{}' is not in the catalogue", name),
                       guess + "run `foretype models` for the names, or name any repository as hf:owner/repo[:quant]");
}

// Says nothing of the model for suggestions, which is what people expect of a pull.
void say_how_it_is_used(const std::string& name, const std::filesystem::path& model,
                        const settings::LoadedSettings& settings) {
  const std::vector<ModelChoice> choices = model_choices(settings);
  const auto use = std::ranges::find_if(
      choices, [&](const ModelChoice& choice) { return choice.file && is_same_file(*choice.file, model); });
  if (use != choices.end()) {
    if (use->key != "chat.model") return;
    static_cast<void>(report_if_running(server::reload_server));  // One that only serves HTTP would not look again.
    fmt::print(stderr, "Refactors and questions now use {}.\n", name);
    return;
  }
  const models::CatalogueEntry* entry = models::find_in_catalogue(name);
  const bool is_for_edits = entry != nullptr && entry->training == models::Training::next_edits;
  fmt::print(stderr, "Set `{}` to {} to use it: run `foretype use {}{}`.\n", is_for_edits ? "next_edit.model" : "model",
             name, is_for_edits ? "--next-edit " : "", shell_word(name));
}

class Pull : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {
        {"NAME", "",
         "A name from `foretype models`, or hf:owner/repo[:quant] (default: the `model` setting, "
         "or else the best for this machine; a base model is offered with a chat model)",
         take_text(name_)},
        {"-y,--yes", "", "Fetch more than 2 GB, and a chat model that is on offer, without asking",
         take_switch(options_.agreed)},
        {"--download", "", "Fetch it even if another program's folder has it", take_switch(options_.download)},
        {"--mtp", "", "Fetch the MTP sidecar of a model that is here; NAME may be its path", take_switch(mtp_)},
        {"--json", "", "Print a line of JSON for each step, and last one with the path", take_switch(options_.json)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    // A bad setting stops only a pull that depends on the settings.
    if (name_.empty()) static_cast<void>(settings_for(flags, repository_root(flags)));
    const settings::LoadedSettings settings = settings::load_settings({.flags = flags.settings});
    mtp_ ? pull_sidecar(settings.values) : pull_model(settings);
    return ExitCode::done;
  }

 private:
  void pull_model(const settings::LoadedSettings& settings) const {
    const std::string name = name_.empty() ? model_to_pull(settings.values) : name_;
    if (name_.empty() && name != settings.values.model)
      fmt::print(stderr, "The default model for this machine is {}.\n", name);
    const models::Source source = source_to_pull(name);
    // Asked first, so that nobody has to sit through one download to start the next.
    const models::CatalogueEntry* chat = name_.empty() ? agreed_chat_model(name, settings.values) : nullptr;

    const std::filesystem::path model = Fetcher(name, options_).model(source);
    print_path(model);
    if (const auto offer = offer_sidecar(name, model)) fmt::print(stderr, "{}\n", harmless(offer->sentence));
    say_how_it_is_used(name, model, settings);
    if (chat != nullptr) pull_chat_model(std::string(chat->name), settings);
    if (!options_.json) mention_chat_model(name, settings.values);
  }

  // A program that reads the JSON makes the offer itself, from `models --json`.
  [[nodiscard]] const models::CatalogueEntry* agreed_chat_model(const std::string& name,
                                                                const settings::Settings& settings) const {
    const models::CatalogueEntry* chat = options_.json ? nullptr : chat_model_to_offer(name, settings);
    if (chat == nullptr || options_.agreed) return chat;
    const std::string question = fmt::format("{} only completes code. Fetch {} ({}) too, for refactors and questions?",
                                             name, chat->name, support::byte_size(chat->bytes));
    return ask_yes_or_no(question, true).value_or(false) ? chat : nullptr;
  }

  // Suggestions work without it, so its failure is not the command's.
  void pull_chat_model(const std::string& name, const settings::LoadedSettings& settings) const try {
    const std::filesystem::path model = Fetcher(name, {.agreed = true}).model(source_to_pull(name));
    say_how_it_is_used(name, model, settings);
  } catch (const support::Error& error) {
    fmt::print(stderr, "The chat model was not fetched: {}\n", harmless(error.what()));
  }

  void pull_sidecar(const settings::Settings& settings) const {
    const std::filesystem::path model = models::resolve_model(name_.empty() ? settings.model : name_);
    const std::filesystem::path sidecar = Fetcher(name_.empty() ? model.string() : name_, options_).sidecar(model);
    print_path(sidecar);
  }

  void print_path(const std::filesystem::path& path) const {
    options_.json ? print_json({{"path", path.string()}}) : print_exactly_or_harmless(path.string() + "\n");
  }

  std::string name_;
  Fetcher::Options options_;
  bool mtp_ = false;
};
}  // namespace

NamedCommand pull_command() { return {"pull", "Fetch a model", std::make_unique<Pull>()}; }
}  // namespace cli
