#include "packaging/program.h"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "models/catalogue.h"
#include "settings/table.h"

namespace packaging {
namespace {
std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const models::CatalogueEntry& entry : models::catalogue()) names.emplace_back(entry.name);
  return names;
}

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const cli::NamedCommand& named : cli::all_commands()) names.push_back(named.name);
  return names;
}

// Whole where a setting has few values, and otherwise up to the sign.
std::vector<std::string> assignments() {
  std::vector<std::string> words;
  for (const settings::SettingRow& row : settings::settings_table()) {
    std::vector<std::string_view> values{""};
    if (const auto* choice = std::get_if<settings::ChoiceSetting>(&row.type)) values = choice->choices;
    if (std::holds_alternative<settings::SwitchSetting>(row.type)) values = {"true", "false"};
    for (const std::string_view value : values) {
      if (!value.ends_with('N')) words.push_back(std::string(row.key).append("=").append(value));
    }
  }
  return words;
}

Offer offer_for(const cli::Parameter& parameter) {
  if (parameter.value == "DIR") return {Offer::Paths::folders};
  if (parameter.value.starts_with("FILE")) return {Offer::Paths::files};
  if (parameter.value == "MODEL") return {Offer::Paths::files, model_names()};
  if (parameter.value == "KEY=VALUE") return {.words = assignments()};
  if (parameter.name == "COMMAND") return {.words = command_names()};
  if (parameter.name == "NAME") return {.words = model_names()};
  return {};
}

Option option_of(const cli::Parameter& parameter) {
  Option option{{}, parameter.value, parameter.help, parameter.required, offer_for(parameter)};
  boost::split(option.names, parameter.name, boost::is_any_of(","));
  return option;
}
}  // namespace

Program describe_program() {
  Program program;
  for (const cli::NamedCommand& named : cli::all_commands()) {
    Command& command = program.commands.emplace_back(Command{named.name, named.summary});
    for (const cli::Parameter& parameter : named.command->parameters()) {
      (parameter.name.starts_with('-') ? command.options : command.arguments).push_back(option_of(parameter));
    }
  }
  cli::CommonFlags unused;
  for (const cli::Parameter& parameter : cli::common_parameters(unused)) {
    program.common_options.push_back(option_of(parameter));
  }
  program.common_options.push_back({.names = {"-h", "--help"}, .help = "Print the help and exit"});
  return program;
}
}  // namespace packaging
