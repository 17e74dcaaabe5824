// `foretype models`: what has been fetched, and what else would fit this machine.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "engine/hub/catalogue.h"
#include "engine/hub/store.h"
#include "support/byte_size.h"

namespace cli {
namespace {
namespace hub = engine::hub;

std::string_view describe(hub::Fit fit) {
  if (fit == hub::Fit::too_large) return "too large";
  return fit == hub::Fit::quick ? "fits" : "fits, slow";
}

void print_row(std::string_view name, std::size_t bytes, std::string_view fit, std::string_view remark) {
  fmt::print("  {:<20} {:>7}  {:<10}  {}\n", name, support::byte_size(bytes), fit, remark);
}

void print_stored(const std::vector<hub::StoredModel>& stored, const hub::Machine& machine) {
  fmt::print("Fetched:\n");
  if (stored.empty()) fmt::print("  nothing yet\n");
  for (const hub::StoredModel& model : stored) {
    // Of a model outside the catalogue we know only the size.
    const hub::Fit fit = hub::fit(model, machine);
    const bool speed_unknown = model.entry == nullptr && fit != hub::Fit::too_large;
    print_row(model.name, model.bytes, speed_unknown ? "fits" : describe(fit), model.path.string());
  }
}

class Models : public Command {
 public:
  ExitCode run(const CommonFlags& /*flags*/) override {
    const hub::Machine machine = hub::this_machine();
    const std::vector<hub::StoredModel> stored = hub::stored_models();
    print_stored(stored, machine);

    fmt::print("\nTo fetch with `foretype pull NAME`:\n");
    for (const hub::CatalogueEntry& entry : hub::catalogue()) {
      if (std::ranges::find(stored, &entry, &hub::StoredModel::entry) == stored.end())
        print_row(entry.name, entry.bytes, describe(hub::fit(entry, machine)), entry.summary);
    }
    fmt::print("\nThe default for this machine is {}.\n", hub::default_model(machine).name);
    if (const auto best = hub::best_stored_model(machine))
      fmt::print("Without a `model` setting, {} is used.\n", best->name);
    return ExitCode::done;
  }
};
}  // namespace

NamedCommand models_command() {
  return {"models", "List the models that are here and those that would fit", std::make_unique<Models>()};
}
}  // namespace cli
