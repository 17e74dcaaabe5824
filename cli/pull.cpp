// `foretype pull`: fetches a model and prints its path.
#include "engine/hub/pull.h"

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/project.h"
#include "cli/terminal.h"
#include "engine/hub/catalogue.h"
#include "engine/hub/source.h"
#include "engine/hub/store.h"
#include "support/byte_size.h"

namespace cli {
namespace {
namespace hub = engine::hub;

std::string name_in_force(const CommonFlags& flags) {
  std::string setting = settings_for(flags, repository_root(flags)).model.value_or("");
  if (hub::find_in_catalogue(setting) != nullptr || setting.starts_with(hub::source_prefix)) return setting;
  std::string name(hub::default_model(hub::this_machine()).name);
  fmt::print(stderr, "The default model for this machine is {}.\n", name);
  return name;
}

class Pull : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"NAME", "",
             "A name from `foretype models`, or hf:owner/repo[:quant] (default: the `model` setting, "
             "or else the best for this machine)",
             take_text(name_)},
            {"-y,--yes", "", "Fetch more than 2 GB without asking", take_switch(agreed_)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    if (name_.empty()) name_ = name_in_force(flags);
    ProgressMeter meter(ProgressMeter::Unit::bytes);
    const std::filesystem::path model =
        hub::pull(name_, {.require_consent = [this](std::size_t bytes) { require_consent(bytes); },
                          .on_wait = [this] { fmt::print(stderr, "Waiting for another pull of {} to end.\n", name_); },
                          .on_progress =
                              [&meter](const hub::Progress& progress) {
                                meter.show(fmt::format("{} {}", progress.step, progress.file), progress.done_bytes,
                                           progress.total_bytes);
                              }});
    meter.end_line();
    fmt::print("{}\n", model.string());
    const std::optional<hub::StoredModel> best = hub::best_stored_model(hub::this_machine());
    if (best && best->path != model)
      fmt::print(stderr, "Set `model` to {} to use it: without that setting, {} is used.\n", name_, best->name);
    return ExitCode::done;
  }

 private:
  void require_consent(std::size_t bytes) const {
    if (agreed_) return;
    const std::string size = support::byte_size(bytes);
    if (ask_yes_or_no(fmt::format("Fetch {} for {}?", size, name_)).value_or(false)) return;
    throw support::Error(fmt::format("{} is a download of {}, which needs your consent", name_, size),
                         fmt::format("run `foretype pull --yes {}`", name_));
  }

  std::string name_;
  bool agreed_ = false;
};
}  // namespace

NamedCommand pull_command() { return {"pull", "Fetch a model", std::make_unique<Pull>()}; }
}  // namespace cli
