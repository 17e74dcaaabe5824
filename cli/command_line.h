// Parses the command line and runs the command that it names. The only part that knows CLI11.
#pragma once

#include <span>

#include "cli/command.h"

namespace cli {
// Prints the help or the version if asked to. Throws UsageError, and whatever the command throws.
ExitCode run_command_line(int argc, char** argv, std::span<const NamedCommand> commands);
}  // namespace cli
