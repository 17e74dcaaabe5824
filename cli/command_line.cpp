#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/json_output.h"
#include "settings/settings.h"

namespace cli {
std::vector<Parameter> common_parameters(CommonFlags& flags) {
  const auto take_setting = [&flags](const std::string& prefix) -> Take {
    return [&flags, prefix](const std::string& word) {
      settings::check_flags({prefix + word});
      flags.settings.push_back(prefix + word);
    };
  };
  const auto take_root = [&flags](const std::string& word) {
    std::error_code failure;
    if (!std::filesystem::is_directory(word, failure))
      throw UsageError("'" + word + "' is not a folder", "name the repository's top folder");
    flags.root = std::filesystem::canonical(word);
  };
  return {
      {"--root", "DIR", "The repository (default: the enclosing git root, or else the current folder)", take_root},
      {"--set", "KEY=VALUE", "Override a setting; may be repeated", take_setting("")},
      {"--model", "MODEL", "A GGUF file, a catalogue name or hf:owner/repo[:quant]", take_setting("model=")},
      {"--threads", "N", "CPU threads", take_setting("threads=")},
  };
}

namespace {
void add_parameters(CLI::App& app, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    const bool positional = !parameter.name.starts_with('-');
    if (!positional && parameter.value.empty()) {
      app.add_flag_callback(parameter.name, [take = parameter.take] { take(""); }, parameter.help);
      continue;
    }
    const CLI::callback_t take_each = [parameter](const CLI::results_t& words) {
      try {
        for (const std::string& word : words) parameter.take(word);
      } catch (const support::Error& error) {
        throw CLI::ValidationError(parameter.name, error.what());
      }
      return true;
    };
    CLI::Option* option = app.add_option(parameter.name, take_each, parameter.help);
    option->type_name(parameter.value)->required(parameter.required);
    if (!positional) option->take_all();
  }
}
}  // namespace

ExitCode run_command_line(int argc, char** argv, std::span<const NamedCommand> commands, const host::LoadEngine& load) {
  CommonFlags flags{.load_engine = load};
  CLI::App app(program_summary, "foretype");
  app.set_version_flag("--version", std::string("foretype " FORETYPE_VERSION), "Print the version and exit");
  app.require_subcommand(0, 1);
  add_parameters(app, common_parameters(flags));
  for (const NamedCommand& named : commands) {
    CLI::App& subcommand = *app.add_subcommand(named.name, named.summary);
    add_parameters(subcommand, named.command->parameters());
    add_parameters(subcommand, common_parameters(flags));
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw UsageError(error.what(), "see `foretype " + command + "--help`");
  }
  for (const NamedCommand& named : commands) {
    if (!app.got_subcommand(named.name)) continue;
    try {
      return named.command->run(flags);
    } catch (const std::exception& error) {
      const CLI::Option* json = app.get_subcommand(named.name)->get_option_no_throw("--json");
      if (json != nullptr && json->count() > 0) print_json_error(error);
      throw;
    }
  }
  std::cerr << app.help();
  return ExitCode::wrong_usage;
}
}  // namespace cli
