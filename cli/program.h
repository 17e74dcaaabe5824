// The whole program: sets up the log, runs a command, and turns a failure into a message and an exit code.
#pragma once

#include "lsp/load_engine.h"

namespace cli {
[[nodiscard]] int run_program(int argc, char** argv, const lsp::LoadEngine& load);
}  // namespace cli
