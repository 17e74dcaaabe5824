// `foretype bench`: how fast the model runs on this machine.
#pragma once

#include "cli/command.h"

namespace cli {
void run_speed_bench(const CommonFlags& flags, bool as_json);
}  // namespace cli
