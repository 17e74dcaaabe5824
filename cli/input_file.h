// Reads a file that the command line names.
#pragma once

#include <filesystem>
#include <string>

namespace cli {
// Pipes work too. Throws support::Error if it cannot be read or holds over 64 MiB.
[[nodiscard]] std::string read_input_file(const std::filesystem::path& path);
}  // namespace cli
