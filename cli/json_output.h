// The output of `--json`.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/terminal.h"

namespace cli {
// On one line, in ASCII, so that no character in it can drive a terminal. Bytes that are not UTF-8, as at the end of a
// text cut inside a character, become U+FFFD.
inline void print_json(const nlohmann::json& value) {
  print_exactly(value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n");
}
}  // namespace cli
