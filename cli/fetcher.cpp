#include "cli/fetcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/json_output.h"
#include "cli/sidecar_offer.h"
#include "models/sidecar.h"
#include "models/store.h"
#include "support/os/process.h"
#include "support/text/byte_size.h"

namespace cli {
Fetcher::Fetcher(std::string name, Options options) : name_(std::move(name)), options_(options) {
  support::survive_file_size_limit();
}

std::filesystem::path Fetcher::model(const models::Source& source) {
  const std::optional<models::StoredModel> stored = models::find_stored(source);
  if (options_.download || !stored || stored->owner == models::Owner::foretype)
    return models::pull(source, callbacks(""));
  fmt::print(stderr, "{} has it already, and that copy is used in place.\n", name_of(stored->owner));
  return stored->path;
}

std::filesystem::path Fetcher::sidecar(const std::filesystem::path& model) {
  const std::optional<std::filesystem::path> stored = options_.download ? std::nullopt : models::sidecar_to_load(model);
  return stored ? *stored : models::pull_sidecar(model, callbacks("--mtp "));
}

models::PullCallbacks Fetcher::callbacks(const std::string& flags) {
  return {.require_consent = [this, flags](std::size_t bytes) { require_consent(bytes, flags); },
          .on_wait = [this] { fmt::print(stderr, "Waiting for another pull of {} to end.\n", name_); },
          .on_progress = [this](const models::Progress& progress) { show(progress); },
          .on_notice = [this](const std::string& notice) { show_notice(notice); }};
}

void Fetcher::show(const models::Progress& progress) {
  const std::string stage = fmt::format("{} {}", progress.step, progress.file);
  if (!options_.json) return meter_.show(stage, progress.done_bytes, progress.total_bytes);
  // At most a thousand lines for each stage.
  const std::pair step(stage, 1000 * progress.done_bytes / std::max<std::size_t>(progress.total_bytes, 1));
  if (std::exchange(printed_step_, step) == step) return;
  print_json({{"stage", stage}, {"done", progress.done_bytes}, {"total", progress.total_bytes}});
}

void Fetcher::show_notice(const std::string& notice) {
  meter_.end_line();
  fmt::print(stderr, "{}\n", harmless(notice));
  // Editors read only the JSON lines while the pull runs.
  if (options_.json) print_json({{"notice", notice}});
}

void Fetcher::require_consent(std::size_t bytes, const std::string& flags) const {
  if (options_.agreed) return;
  const std::string size = support::byte_size(bytes);
  if (ask_yes_or_no(fmt::format("Fetch {} for {}?", size, name_)).value_or(false)) return;
  throw support::Error(
      fmt::format("{} is a download of {}, which needs your consent", name_, size),
      fmt::format("run `foretype pull --yes {}{}{}`", options_.download ? "--download " : "", flags, shell_word(name_)),
      support::ErrorKind::needs_consent);
}
}  // namespace cli
