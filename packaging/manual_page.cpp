// Writes foretype(1), in roff.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "cli/command_line.h"
#include "packaging/program.h"
#include "settings/table.h"
#include "settings/values.h"

namespace packaging {
namespace {
constexpr std::string_view head = R"(.TH FORETYPE 1 {} "foretype {}"
.SH NAME
foretype \- local code assistant for any LSP editor
.SH SYNOPSIS
.B foretype
.I command
.RI [ options ]
.br
.B foretype \-\-version
.SH DESCRIPTION
{}
An editor starts
.BR "foretype lsp" ;
the other commands work in any repository.
Begin with
.BR "foretype pull" ,
which fetches a model.
)";

constexpr std::string_view foot = R"(.SH FILES
.TP
.I ~/.config/foretype/config.toml
Your settings.
.TP
.I .foretype.toml
A repository's settings, in its top folder.
.TP
.I ~/.cache/foretype
Models and saved state.
.PP
.B XDG_CONFIG_HOME
and
.B XDG_CACHE_HOME
move the first and the last.
.SH EXIT STATUS
0 when done, 1 on failure, and 2 for wrong usage.
.SH SEE ALSO
The whole manual is in
.I share/doc/foretype
under the prefix of the installation.
)";

// What the help puts between backticks is bold.
std::string roff(std::string_view text) {
  std::string escaped;
  bool is_bold = false;
  for (const char c : boost::replace_all_copy(std::string(text), "\\", "\\e")) {
    if (c == '`') {
      is_bold = !is_bold;
      escaped += is_bold ? "\\fB" : "\\fR";
    } else {
      if (c == '-') escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

std::string entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n{}\n\\&{}.\n", roff(term), roff(meaning));
}

std::string entry(const Option& option) {
  const std::string names = fmt::format("`{}`", fmt::join(option.names, "`, `"));
  return entry(option.value.empty() ? names : names + " " + option.value, option.help);
}

std::string_view placeholder(const Option& argument) {
  return argument.value.empty() || argument.value == "TEXT" ? argument.names.front() : argument.value;
}

std::string section(const Command& command) {
  std::string usage = command.name;
  std::string entries;
  for (const Option& argument : command.arguments) {
    usage += fmt::format(fmt::runtime(argument.required ? " {}" : " [{}]"), placeholder(argument));
    entries += entry(placeholder(argument), argument.help);
  }
  for (const Option& option : command.options) {
    if (option.required) usage += fmt::format(" {} {}", option.names.back(), option.value);
    entries += entry(option);
  }
  return fmt::format(".SS foretype {}\n{}.\n{}", roff(usage), roff(command.summary), entries);
}

std::string entry(const settings::SettingRow& row) {
  const std::string fallback = row.default_value ? fmt::format(" (default: {})", *row.default_value) : "";
  return entry(fmt::format("`{}`: {}{}", row.key, settings::accepted_values(row), fallback), row.description);
}
}  // namespace

std::string manual_page(const Program& program) {
  std::string page = fmt::format(head, FORETYPE_DATE, FORETYPE_VERSION, cli::program_summary) + ".SH COMMANDS\n";
  for (const Command& command : program.commands) page += section(command);
  page += ".SH OPTIONS\nEvery command takes these.\n";
  for (const Option& option : program.common_options) page += entry(option);
  page += ".SH SETTINGS\n";
  for (const settings::SettingRow& row : settings::settings_table()) page += entry(row);
  return page.append(foot);
}
}  // namespace packaging
