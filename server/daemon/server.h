// The shared server: one process for each user, which holds the models for all of that user's editors and commands.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/load_engine.h"

namespace server {
struct ServerOptions {
  std::vector<std::string> flags;   // Each is `key=value`, and has passed `check_flags`.
  std::optional<std::string> http;  // HOST:PORT.
  // Started by a front, which holds the start lock. It then has no settings of its own, and ends when nobody needs it.
  bool on_demand = false;
};

// Until it is stopped. It takes the place of a server that was started on demand. Throws support::Error.
void serve_shared(const ServerOptions& options, const host::LoadEngine& load);
}  // namespace server
