#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/json_output.h"
#include "cli/mistyped.h"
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
    // The help would show the same word twice.
    option->type_name(parameter.value == parameter.name ? "" : parameter.value)->required(parameter.required);
    if (!positional) option->take_all();
  }
}

void add_commands(CLI::App& app, std::span<const NamedCommand> commands, CommonFlags& flags) {
  app.set_version_flag("--version", std::string("foretype " FORETYPE_VERSION), "Print the version and exit");
  app.require_subcommand(0, 1);
  add_parameters(app, common_parameters(flags));
  for (const NamedCommand& named : commands) {
    CLI::App& subcommand = *app.add_subcommand(named.name, named.summary);
    add_parameters(subcommand, named.command->parameters());
    add_parameters(subcommand, common_parameters(flags));
  }
}

// A word that nothing took explains a failure better than what is missing because of it.
void refuse_unknown_words(const CLI::App& app, std::span<const NamedCommand> commands) {
  const CLI::App& chosen = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  std::vector<std::string> known;
  for (const CLI::Option* option : chosen.get_options())
    std::ranges::copy(option->get_lnames(), std::back_inserter(known));
  for (const std::string& word : app.remaining(true)) {
    if (word == "--") return;
    if (word.starts_with('-')) throw unknown_flag(word, &chosen == &app ? "" : chosen.get_name(), known);
    if (&chosen == &app || std::ranges::count(app.remaining(), word) > 0) throw unknown_command(word, commands);
  }
}
}  // namespace

std::string help_for(const std::string& name, std::span<const NamedCommand> commands) {
  CommonFlags unused;
  CLI::App app(program_summary, "foretype");
  add_commands(app, commands, unused);
  if (name.empty()) return app.help();
  if (std::ranges::count(commands, name, &NamedCommand::name) == 0) throw unknown_command(name, commands);
  return app.get_subcommand(name)->help(app.get_name());
}

ExitCode run_command_line(int argc, char** argv, std::span<const NamedCommand> commands, const host::LoadEngine& load) {
  CommonFlags flags{.load_engine = load};
  CLI::App app(program_summary, "foretype");
  add_commands(app, commands, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    if (app.get_subcommands().empty()) refuse_unknown_words(app, commands);
    app.exit(help_or_version);
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(app, commands);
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
