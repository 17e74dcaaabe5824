// Every subcommand. Each is defined in the file of its name.
#pragma once

#include <array>

#include "cli/command.h"

namespace cli {
NamedCommand bench_command();
NamedCommand complete_command();
NamedCommand context_command();
NamedCommand doctor_command();
NamedCommand generate_command();
NamedCommand lsp_command();
NamedCommand models_command();
NamedCommand pull_command();

// In the order of the help.
inline auto all_commands() {
  return std::array{lsp_command(),  complete_command(), context_command(), generate_command(),
                    pull_command(), models_command(),   doctor_command(),  bench_command()};
}
}  // namespace cli
