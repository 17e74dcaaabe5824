// Writes the completion for bash.
#include <fmt/format.h>

#include "packaging/program.h"

namespace packaging {
namespace {
// Bash splits a word at each `=`, so the pieces of a setting are joined again, and the reply is only the last one.
constexpr std::string_view bash_script = R"script(_foretype() {{
  local word=$2 previous=$3 key='' command='' words='' paths='' each at=$COMP_CWORD
  if [[ ${{COMP_WORDS[at]}} == = ]]; then word=''; else at=$((at - 1)); fi
  if [[ ${{COMP_WORDS[at]}} == = ]]; then
    previous=${{COMP_WORDS[at - 1]}}
    [[ $previous == -* ]] || key=$previous= previous=${{COMP_WORDS[at - 2]}}
  fi
  for each in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $each in {}) command=$each && break ;; esac
  done
  case "$command $previous $word" in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$key$word")
  COMPREPLY=("${{COMPREPLY[@]#"$key"}}")
  if [[ ${{COMPREPLY[*]}} == *= ]]; then compopt -o nospace; fi
  if [[ -n $paths ]]; then
    compopt -o filenames
    mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen "$paths" -- "$word")
  fi
}}
complete -F _foretype foretype
)script";

std::string bash_case(const std::string& pattern, const Offer& offer) {
  const char* paths = offer.paths == Offer::Paths::files ? "-f" : offer.paths == Offer::Paths::folders ? "-d" : "";
  return fmt::format("    {}) words='{}' paths='{}' ;;\n", pattern, fmt::join(offer.words, " "), paths);
}

std::string value_cases(const std::string& command, const std::vector<Option>& options) {
  std::string cases;
  for (const Option& option : options) {
    if (!option.value.empty()) cases += bash_case(fmt::format("{}' {} '*", command, option.names.back()), option.offer);
  }
  return cases;
}

Offer with_names(Offer offer, const std::vector<Option>& options) {
  for (const Option& option : options) offer.words.push_back(option.names.back());
  return offer;
}
}  // namespace

std::string bash_completion(const Program& program) {
  const Offer common = with_names({}, program.common_options);
  std::vector<std::string> names;
  std::string cases = value_cases("*", program.common_options);
  for (const Command& command : program.commands) {
    names.push_back(command.name);
    cases += value_cases(command.name, command.options);
    cases += bash_case(command.name + "' '*' -'*", with_names(common, command.options));
    cases += bash_case(command.name + "' '*", command.arguments.empty() ? Offer() : command.arguments.front().offer);
  }
  cases += bash_case("*' '*' -'*", with_names(common, {{.names = {"--version"}}}));
  cases += bash_case("*", {.words = names});
  return fmt::format(bash_script, fmt::join(names, " | "), cases);
}
}  // namespace packaging
