// The output of `--json`.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/terminal.h"
#include "support/error.h"

namespace cli {
// On one line, in ASCII, so that no character in it can drive a terminal. Bytes that are not UTF-8, as at the end of a
// text cut inside a character, become U+FFFD.
inline void print_json(const nlohmann::json& value) {
  print_exactly(value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n");
}

// The last line of a command that fails. The message goes to stderr too.
inline void print_json_error(const std::exception& error) {
  const auto* ours = dynamic_cast<const support::Error*>(&error);
  print_json({{"error",
               {{"kind", name_of(support::kind_of(error))},
                {"cause", ours != nullptr ? ours->cause() : error.what()},
                {"message", error.what()}}}});
}
}  // namespace cli
