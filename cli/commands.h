// Every subcommand. Each is defined in the file of its name, and those that control the shared server with `serve`.
#pragma once

#include <array>

#include "cli/command.h"

namespace cli {
NamedCommand ask_command();
NamedCommand bench_command();
NamedCommand commit_message_command();
NamedCommand complete_command();
NamedCommand context_command();
NamedCommand doctor_command();
NamedCommand generate_command();
NamedCommand help_command();
NamedCommand lsp_command();
NamedCommand models_command();
NamedCommand pause_command();
NamedCommand pull_command();
NamedCommand refactor_command();
NamedCommand resume_command();
NamedCommand rm_command();
NamedCommand serve_command();
NamedCommand status_command();
NamedCommand stop_command();
NamedCommand use_command();

// In the order of the help.
inline auto all_commands() {
  return std::array{lsp_command(),    complete_command(),       context_command(),  refactor_command(),
                    ask_command(),    commit_message_command(), generate_command(), serve_command(),
                    status_command(), stop_command(),           pause_command(),    resume_command(),
                    models_command(), pull_command(),           use_command(),      rm_command(),
                    doctor_command(), bench_command(),          help_command()};
}
}  // namespace cli
