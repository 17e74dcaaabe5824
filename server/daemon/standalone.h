// The language server and its models in one process, on standard input and output.
#pragma once

#include <string>
#include <vector>

#include "host/load_engine.h"

namespace server {
// Serves one editor until it says `exit`, closes the input or dies. `flags` are `key=value` settings that passed
// `check_flags`. Says whether there was an orderly `shutdown`.
[[nodiscard]] bool serve_standalone(const std::vector<std::string>& flags, const host::LoadEngine& load);
}  // namespace server
