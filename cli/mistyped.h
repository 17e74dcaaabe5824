// The errors for a command or a flag that does not exist, with a guess at what was meant.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace cli {
[[nodiscard]] UsageError unknown_command(const std::string& word, std::span<const NamedCommand> commands);
// `command` is empty for a flag of the program itself. `known` are its long flags, without their dashes.
[[nodiscard]] UsageError unknown_flag(const std::string& word, const std::string& command,
                                      std::span<const std::string> known);
}  // namespace cli
