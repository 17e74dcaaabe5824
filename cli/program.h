// The whole program: sets up the log, runs a command, and turns a failure into a message and an exit code.
#pragma once

#include "host/load_engine.h"

namespace cli {
[[nodiscard]] int run_program(int argc, char** argv, const host::LoadEngine& load);
}  // namespace cli
