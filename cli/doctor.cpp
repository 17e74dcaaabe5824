// `foretype doctor`: the hardware, the model and the settings as the program sees them.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/project.h"
#include "completion/prompt/family.h"
#include "completion/warm/pack_store.h"
#include "engine/inspect.h"
#include "engine/tokenizer/tokenizer.h"
#include "host/model_host.h"
#include "models/catalogue.h"
#include "models/open_engine.h"
#include "models/store.h"
#include "server/daemon/control.h"
#include "settings/options.h"
#include "settings/shortfalls.h"
#include "support/os/hardware.h"
#include "support/os/paths.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {
using support::byte_size;

void print_row(std::string_view name, std::string_view value) { fmt::print("  {:<24} {}\n", name, value); }

void print_hardware() {
  fmt::print("\nHardware\n");
  print_row("performance cores", std::to_string(support::performance_cores()));
  const support::Memory memory = support::memory();
  print_row("memory", fmt::format("{}, {} available{}", byte_size(memory.total_bytes),
                                  byte_size(memory.available_bytes), memory.held_by_group ? " to this container" : ""));
  if (const std::optional<support::Ulimit>& ulimit = memory.ulimit)
    print_row(fmt::format("ulimit -{}", ulimit->flag), fmt::format("{} left", byte_size(ulimit->left_bytes)));
  const std::vector<support::Gpu> gpus = support::nvidia_gpus();
  if (gpus.empty()) print_row("GPU", "no NVIDIA GPU with a driver");
  for (const support::Gpu& gpu : gpus) {
    print_row("GPU", fmt::format("{}: {}, {} free", gpu.name, byte_size(gpu.total_bytes), byte_size(gpu.free_bytes)));
  }
  print_row("power", support::on_battery() ? "battery" : "mains");
  print_row("default model", models::default_model(models::this_machine()).name);
}

void print_folders(const std::filesystem::path& root) {
  fmt::print("\nFolders\n");
  print_row("repository", root.string());
  print_row("settings", support::config_folder().string());
  print_row("models and saved state", support::cache_folder().string());
  print_row("shared server", server::describe_server());
}

void print_settings(const settings::LoadedSettings& settings) {
  fmt::print("\nSettings\n");
  for (const settings::SettingInForce& setting : settings.in_force)
    print_row(setting.key, fmt::format("{}  ({})", setting.value, setting.origin));
  for (const std::string& warning : settings.warnings) print_row("warning", warning);
}

void print_plan(std::string_view title, const std::vector<std::pair<std::string, std::string>>& rows) {
  if (!rows.empty()) fmt::print("\n{}\n", title);
  for (const auto& [name, value] : rows) print_row(name, value);
}

void print_file(const engine::EngineOptions& options, const settings::Settings& settings, settings::Use use) {
  print_row("file", options.model.string());
  const auto [info, host_plan, gpu_plan] = engine::inspect(options);
  print_row("name", info.name);
  print_row("architecture", info.architecture);
  print_row("longest context", fmt::format("{} tokens", info.context_tokens));
  print_row("MTP drafting", info.drafts_with_mtp ? "yes" : "no");
  print_row("back end", info.back_end);
  if (info.gpu_unused) print_row("GPU unused", *info.gpu_unused);
  const bool on_gpu = info.back_end.starts_with("cuda");
  print_row("placement",
            fmt::format("{}: {} of weights, {} of KV for each 1,000 tokens", on_gpu ? "as below" : "all in main memory",
                        byte_size(info.file_bytes), byte_size(info.kv_bytes_per_token * 1000)));
  if (info.state_bytes > 0) print_row("recurrent snapshot", byte_size(info.state_bytes));
  for (const std::string& loss : settings::shortfalls(info, settings, use)) print_row("warning", loss);
  print_plan("Main memory", host_plan);
  print_plan(on_gpu ? "Placement" : "Placement on a GPU of engine.vram_mib", gpu_plan);
}

void print_server(const engine::EngineOptions& options) {
  print_row("code is sent to", options.model.string());
  const std::unique_ptr<engine::Engine> engine = models::open_engine(options);
  print_row("name", engine->info().name);
  print_row("back end", engine->info().back_end);
  print_row("longest context", fmt::format("{} tokens", engine->info().context_tokens));
  print_row("tokenizer", fmt::format("{} tokens", engine->tokenizer().size()));
}

// Gives what is wrong with the model, or nothing.
std::string print_model(const host::FoundModel& model, const settings::Settings& settings, settings::Use use) try {
  if (!model.options) return model.error;
  if (model.options->remote) {
    print_server(*model.options);
  } else {
    print_file(*model.options, settings, use);
  }
  return {};
} catch (const support::Error& error) {
  return error.what();
}

// It needs the model itself, which is tried now if that has not happened yet.
void print_order(const CommonFlags& flags, const settings::Settings& settings) try {
  const completion::Options options = settings::completion_options(settings);
  if (options.order) return;
  fmt::print("\nPrompt\n");
  std::fflush(stdout);
  const std::unique_ptr<engine::Engine> engine = model_for(Purpose::completion, flags, settings);
  const auto [order, scores] = completion::choose_order(*engine, options).value();
  print_row("family", completion::family_of(engine->info(), engine->tokenizer()).name);
  const bool has_choice = completion::supported_orders(*engine).size() > 1;
  print_row("order", fmt::format("{}  ({})", name_of(order),
                                 !scores.empty() ? "by the trial below"
                                 : has_choice    ? "as measured for the catalogue"
                                                 : "the only one that the model supports"));
  for (const auto& [tried, right] : scores) {
    print_row(name_of(tried), fmt::format("{} of {} holes right", right, completion::trial_holes()));
  }
} catch (const std::runtime_error& error) {
  print_row("order", fmt::format("not known yet: {}", error.what()));
}

class Doctor : public Command {
 public:
  ExitCode run(const CommonFlags& flags) override {
    const std::filesystem::path root = repository_root(flags);
    const settings::LoadedSettings settings = settings::load_settings({.repository = root, .flags = flags.settings});
    settings::apply_log_level(settings.values);
    fmt::print("foretype {}\n", FORETYPE_VERSION);
    print_hardware();
    print_folders(root);
    print_settings(settings);

    std::vector<std::string> problems = settings.errors;
    const settings::Settings& values = settings.values;
    const auto check = [&](const host::FoundModel& model, settings::Use use) {
      std::string problem = print_model(model, values, use);
      if (problem.empty()) return;
      print_row("state", "not usable");
      problems.push_back(std::move(problem));
    };
    const auto model = host::FoundModel::look([&] { return settings::engine_options(values); });
    const std::optional<host::FoundModel> chat = host::look_for_chat_model(values, model);
    fmt::print("\nModel\n");
    if (model.options || values.engine_url || values.model || models::best_stored_model(models::this_machine())) {
      check(model, chat ? settings::Use::completion : settings::Use::both);
    } else {
      print_row("file", "none yet; run `foretype pull`");
    }
    if (chat) {
      fmt::print("\nChat model\n");
      check(*chat, settings::Use::chat);
    }
    if (model.options && problems.empty()) print_order(flags, values);
    std::fflush(stdout);
    for (const std::string& problem : problems) fmt::print(stderr, "foretype: {}\n", problem);
    return problems.empty() ? ExitCode::done : ExitCode::failed;
  }
};
}  // namespace

NamedCommand doctor_command() {
  return {"doctor", "Show the hardware, the model and the settings in force", std::make_unique<Doctor>()};
}
}  // namespace cli
