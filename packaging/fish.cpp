// Writes the completion for fish.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "packaging/program.h"

namespace packaging {
namespace {
std::string fish_description(const std::string& text) {
  return " -d '" + boost::replace_all_copy(boost::replace_all_copy(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_offer(const Offer& offer) {
  if (offer.paths == Offer::Paths::folders) return " -f -a '(__fish_complete_directories)'";
  return fmt::format(" {} -a '{}'", offer.paths == Offer::Paths::files ? "-F" : "-f", fmt::join(offer.words, " "));
}

std::string fish_options(const std::string& start, const std::vector<Option>& options) {
  std::string lines;
  for (const Option& option : options) {
    lines += start;
    for (const std::string& name : option.names) {
      lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    if (!option.value.empty()) lines += " -r" + fish_offer(option.offer);
    lines += fish_description(option.help) + '\n';
  }
  return lines;
}
}  // namespace

std::string fish_completion(const Program& program) {
  const std::string start = "complete -c foretype";
  const std::string at_first = start + " -n __fish_use_subcommand";
  std::string script = start + " -f\n" + fish_options(start, program.common_options) +
                       fish_options(at_first, {{.names = {"--version"}, .help = "Print the version and exit"}});
  for (const Command& command : program.commands) {
    const std::string within = fmt::format("{} -n '__fish_seen_subcommand_from {}'", start, command.name);
    script += fmt::format("{} -a {}{}\n", at_first, command.name, fish_description(command.summary));
    script += fish_options(within, command.options);
    if (!command.arguments.empty()) script += within + fish_offer(command.arguments.front().offer) + '\n';
  }
  return script;
}
}  // namespace packaging
