#include "cli/mistyped.h"

#include <fmt/core.h>

#include <map>

#include "support/text/nearest.h"

namespace cli {
UsageError unknown_command(const std::string& word, std::span<const NamedCommand> commands) {
  // What other programs call the same thing.
  const std::map<std::string, std::string> synonyms{{"chat", "ask"},   {"delete", "rm"},        {"download", "pull"},
                                                    {"fetch", "pull"}, {"list", "models"},      {"ls", "models"},
                                                    {"ps", "status"},  {"remove", "rm"},        {"start", "serve"},
                                                    {"switch", "use"}, {"version", "--version"}};
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const NamedCommand& named : commands) names.push_back(named.name);
  const std::optional<std::string> meant =
      synonyms.contains(word) ? synonyms.at(word) : support::nearest_name(word, names);
  return {fmt::format("there is no command '{}'", word),
          meant ? fmt::format("did you mean '{}'?", *meant) : "run `foretype help` for the commands"};
}

UsageError unknown_flag(const std::string& word, const std::string& command, std::span<const std::string> known) {
  const std::string flag = word.substr(0, word.find('='));
  const std::string program = command.empty() ? "foretype" : "foretype " + command;
  const std::optional<std::string> meant =
      support::nearest_name(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())), known);
  return {fmt::format("`{}` has no flag '{}'", program, flag),
          meant ? fmt::format("did you mean '--{}'?", *meant) : fmt::format("see `{} --help`", program)};
}
}  // namespace cli
