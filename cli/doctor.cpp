// `foretype doctor`: the hardware, the model and the settings as the program sees them.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/project.h"
#include "engine/hub/catalogue.h"
#include "engine/hub/store.h"
#include "lsp/settings/options.h"
#include "support/byte_size.h"
#include "support/hardware.h"
#include "support/paths.h"

namespace cli {
namespace {
namespace hub = engine::hub;
using support::byte_size;

void print_row(std::string_view name, std::string_view value) { fmt::print("  {:<24} {}\n", name, value); }

void print_hardware() {
  fmt::print("\nHardware\n");
  print_row("performance cores", std::to_string(support::performance_cores()));
  const support::Memory memory = support::memory();
  print_row("memory",
            fmt::format("{}, {} available", byte_size(memory.total_bytes), byte_size(memory.available_bytes)));
  const std::vector<support::Gpu> gpus = support::nvidia_gpus();
  if (gpus.empty()) print_row("GPU", "no NVIDIA card with a driver");
  for (const support::Gpu& gpu : gpus) {
    print_row("GPU", fmt::format("{}: {}, {} free{}", gpu.name, byte_size(gpu.total_bytes), byte_size(gpu.free_bytes),
                                 hub::has_gpu_back_end ? "" : " (unused: this build has no GPU back end)"));
  }
  print_row("power", support::on_battery() ? "battery" : "mains");
  print_row("default model", hub::default_model(hub::this_machine()).name);
}

void print_folders(const std::filesystem::path& root) {
  fmt::print("\nFolders\n");
  print_row("repository", root.string());
  print_row("settings", support::config_folder().string());
  print_row("models and saved state", support::cache_folder().string());
}

void print_settings(const lsp::LoadedSettings& settings) {
  fmt::print("\nSettings\n");
  for (const lsp::SettingInForce& setting : settings.in_force)
    print_row(setting.key, fmt::format("{}  ({})", setting.value, setting.origin));
  for (const std::string& warning : settings.warnings) print_row("warning", warning);
}

void print_model(const lsp::Settings& settings) {
  const engine::EngineOptions options = lsp::engine_options(settings);
  print_row("file", options.model.string());
  const auto engine = engine::load_engine(options);
  const engine::ModelInfo& info = engine->info();
  print_row("name", info.name);
  print_row("architecture", info.architecture);
  print_row("longest context", fmt::format("{} tokens", info.context_tokens));
  print_row("MTP drafting", info.drafts_with_mtp ? "yes" : "no");
  print_row("back end", info.back_end);
  print_row("placement", fmt::format("all in main memory: {} of weights, {} of KV for each 1,000 tokens",
                                     byte_size(info.file_bytes), byte_size(info.kv_bytes_per_token * 1000)));
  if (info.state_bytes > 0) print_row("recurrent snapshot", byte_size(info.state_bytes));
}

class Doctor : public Command {
 public:
  ExitCode run(const CommonFlags& flags) override {
    const std::filesystem::path root = repository_root(flags);
    const lsp::LoadedSettings settings = lsp::load_settings({.repository = root, .flags = flags.settings});
    lsp::apply_log_level(settings.values);
    fmt::print("foretype {}\n", FORETYPE_VERSION);
    print_hardware();
    print_folders(root);
    print_settings(settings);

    std::vector<std::string> problems = settings.errors;
    fmt::print("\nModel\n");
    try {
      if (settings.values.model || !hub::stored_models().empty()) {
        print_model(settings.values);
      } else {
        print_row("file", "none yet; run `foretype pull`");
      }
    } catch (const support::Error& error) {
      print_row("state", "not usable");
      problems.emplace_back(error.what());
    }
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
