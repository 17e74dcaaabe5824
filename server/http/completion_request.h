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
struct ResponseOptions {
  Route route = Route::completions;
  bool streams = false;
  bool with_usage_chunk = false;
  bool with_logprobs = false;
  bool with_token_ids = false;
  bool with_progress = false;
};

struct CompletionRequest {
  std::string model;
  completion::RawRequest raw;
  ResponseOptions response;
};

// Throws support::Error.
[[nodiscard]] CompletionRequest read_request(Route route, std::string body, const Defaults& defaults);
}  // namespace server::http
