// Writes the completion for zsh.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "packaging/program.h"

namespace packaging {
namespace {
constexpr std::string_view zsh_script = R"script(#compdef foretype

_foretype_offer() {{
  local paths=$1 ret=1
  shift
  compadd -S '' -- ${{(M)@:#*=}} && ret=0
  compadd -- ${{@:#*=}} && ret=0
  case $paths in
    files) _files && ret=0 ;;
    folders) _files -/ && ret=0 ;;
  esac
  return ret
}}

_foretype() {{
  local curcontext=$curcontext state line
  local -a common=({}
  ) commands=({}
  )
  _arguments -C $common '--version[Print the version and exit]' \
    '(-)1:command:->command' '(-)*::argument:->argument' && return
  [[ $state == command ]] && {{ _describe command commands; return }}
  case $words[1] in
{}  esac
}}

_foretype "$@"
)script";

std::string zsh_word(const std::string& text) {
  return " \\\n      '" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

// For a part of a specification, which brackets and colons would end.
std::string zsh_plain(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("[]:\\").find(c) != std::string_view::npos) escaped += '\\';
    if (c != '`') escaped += c;
  }
  return escaped;
}

// The space keeps `_arguments` from passing options of its own.
std::string zsh_value(std::string_view label, const Offer& offer) {
  constexpr std::array paths{"none", "files", "folders"};
  return fmt::format(":{}: _foretype_offer {} {}", zsh_plain(label), paths.at(static_cast<std::size_t>(offer.paths)),
                     fmt::join(offer.words, " "));
}

std::string zsh_options(const std::vector<Option>& options) {
  std::string words;
  for (const Option& option : options) {
    const std::string value = option.value.empty() ? "" : zsh_value(option.value, option.offer);
    for (const std::string& name : option.names) {
      words += zsh_word(fmt::format("{}{}[{}]{}", value.empty() ? "" : "*", name, zsh_plain(option.help), value));
    }
  }
  return words;
}
}  // namespace

std::string zsh_completion(const Program& program) {
  std::string commands;
  std::string cases;
  for (const Command& command : program.commands) {
    commands += zsh_word(command.name + ":" + command.summary);
    cases += fmt::format("    {}) _arguments $common{}", command.name, zsh_options(command.options));
    for (const Option& argument : command.arguments) cases += zsh_word(zsh_value(argument.names[0], argument.offer));
    cases += " ;;\n";
  }
  return fmt::format(zsh_script, zsh_options(program.common_options), commands, cases);
}
}  // namespace packaging
