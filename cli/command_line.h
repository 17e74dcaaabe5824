// Parses the command line and runs the command that it names. The only part that knows CLI11.
#pragma once

#include <span>

#include "cli/command.h"

namespace cli {
inline constexpr const char* program_summary =
    "Completions, refactors and answers from a local model that has read your repository.";

// Those that every command takes.
[[nodiscard]] std::vector<Parameter> common_parameters(CommonFlags& flags);

// For the command of that name, or for the program if it is empty. Throws UsageError.
[[nodiscard]] std::string help_for(const std::string& name, std::span<const NamedCommand> commands);

// Prints the help or the version if asked to. Throws UsageError, and whatever the command throws.
ExitCode run_command_line(int argc, char** argv, std::span<const NamedCommand> commands, const host::LoadEngine& load);
}  // namespace cli
