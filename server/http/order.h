// What the body of a completion or chat request asks for.
#pragma once

#include <string>

#include "completion/raw/request.h"

namespace server::http {
enum class Route { completions, chat };

// From the settings.
struct Defaults {
  completion::Options completion;  // For the order of an infill prompt.
  bool thinking = false;
};

// How the reply is to be written.
struct Manner {
  Route route = Route::completions;
  bool streams = false;
  bool with_usage_chunk = false;
  bool with_logprobs = false;
  bool with_token_ids = false;
  bool with_progress = false;
};

struct Order {
  std::string model;
  completion::DirectRequest request;
  Manner manner;
};

// Throws support::Error.
[[nodiscard]] Order read_order(Route route, std::string body, const Defaults& defaults);
}  // namespace server::http
