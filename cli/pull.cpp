// `foretype pull`: fetches a model and prints its path.
#include "models/hub/pull.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/project.h"
#include "cli/sidecar_offer.h"
#include "cli/terminal.h"
#include "models/catalogue.h"
#include "models/resolve.h"
#include "models/sidecar.h"
#include "models/store.h"
#include "support/os/process.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {

std::optional<std::string> model_setting(const CommonFlags& flags) {
  return settings_for(flags, repository_root(flags)).model;
}

std::string name_in_force(const CommonFlags& flags) {
  std::string setting = model_setting(flags).value_or("");
  if (models::source_named(setting)) return setting;
  std::string name(models::default_model(models::this_machine()).name);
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
            {"-y,--yes", "", "Fetch more than 2 GB without asking", take_switch(agreed_)},
            {"--download", "", "Fetch it even if another program's folder has it", take_switch(download_)},
            {"--mtp", "", "Fetch the MTP sidecar of a model that is here; NAME may be its path", take_switch(mtp_)},
            {"--json", "", "Print a line of JSON for each step, and last one with the path", take_switch(json_)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    support::survive_file_size_limit();
    mtp_ ? pull_sidecar(flags) : pull_model(flags);
    return ExitCode::done;
  }

 private:
  void pull_model(const CommonFlags& flags) {
    if (name_.empty()) name_ = name_in_force(flags);
    const std::optional<models::Source> source = models::source_named(name_);
    if (!source) {
      throw support::Error(fmt::format("'{}' is not in the catalogue", name_),
                           "run `foretype models` for the names, or name any repository as hf:owner/repo[:quant]");
    }
    const std::optional<models::StoredModel> stored = models::find_stored(*source);
    const bool in_place = !download_ && stored && stored->owner != models::Owner::foretype;
    if (in_place) fmt::print(stderr, "{} has it already, and that copy is used in place.\n", name_of(stored->owner));
    const std::filesystem::path model = in_place ? stored->path : models::pull(*source, callbacks());
    print_path(model);

    if (const auto offer = offer_sidecar(name_, model)) fmt::print(stderr, "{}\n", harmless(offer->sentence));
    const std::optional<models::StoredModel> best = models::best_stored_model(models::this_machine());
    if (!best || best->path != model) {
      fmt::print(stderr, "Set `model` to {} to use it{}.\n", name_,
                 best ? fmt::format(": without that setting, {} is used", best->name) : "");
    }
  }

  void pull_sidecar(const CommonFlags& flags) {
    const std::filesystem::path model = models::resolve_model(name_.empty() ? model_setting(flags) : name_);
    if (name_.empty()) name_ = model;
    const std::optional<std::filesystem::path> stored = download_ ? std::nullopt : models::sidecar_to_load(model);
    print_path(stored ? *stored : models::pull_sidecar(model, callbacks()));
  }

  models::PullCallbacks callbacks() {
    return {.require_consent = [this](std::size_t bytes) { require_consent(bytes); },
            .on_wait = [this] { fmt::print(stderr, "Waiting for another pull of {} to end.\n", name_); },
            .on_progress = [this](const models::Progress& progress) { show(progress); },
            .on_notice = [this](const std::string& notice) { show_notice(notice); }};
  }

  void print_path(const std::filesystem::path& path) {
    meter_.end_line();
    json_ ? print_json({{"path", path.string()}}) : print_exactly_or_harmless(path.string() + "\n");
  }

  void show(const models::Progress& progress) {
    const std::string stage = fmt::format("{} {}", progress.step, progress.file);
    if (!json_) return meter_.show(stage, progress.done_bytes, progress.total_bytes);
    // At most a thousand lines for each stage.
    const std::pair step(stage, 1000 * progress.done_bytes / std::max<std::size_t>(progress.total_bytes, 1));
    if (std::exchange(printed_step_, step) == step) return;
    print_json({{"stage", stage}, {"done", progress.done_bytes}, {"total", progress.total_bytes}});
  }

  void show_notice(const std::string& notice) {
    meter_.end_line();
    fmt::print(stderr, "{}\n", harmless(notice));
    // Editors read only the JSON lines while the pull runs.
    if (json_) print_json({{"notice", notice}});
  }

  void require_consent(std::size_t bytes) const {
    if (agreed_) return;
    const std::string size = support::byte_size(bytes);
    if (ask_yes_or_no(fmt::format("Fetch {} for {}?", size, name_)).value_or(false)) return;
    throw support::Error(fmt::format("{} is a download of {}, which needs your consent", name_, size),
                         fmt::format("run `foretype pull --yes {}{}{}`", download_ ? "--download " : "",
                                     mtp_ ? "--mtp " : "", shell_word(name_)),
                         support::ErrorKind::needs_consent);
  }

  std::string name_;
  bool agreed_ = false;
  bool download_ = false;
  bool mtp_ = false;
  bool json_ = false;
  ProgressMeter meter_{ProgressMeter::Unit::bytes};
  std::pair<std::string, std::size_t> printed_step_;
};
}  // namespace

NamedCommand pull_command() { return {"pull", "Fetch a model", std::make_unique<Pull>()}; }
}  // namespace cli
