// What the body of a completion, chat or infill request asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "completion/raw/infill_prompts.h"
#include "completion/raw/raw_reader.h"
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
  bool ignores_tools = false;
};

struct CompletionRequest {
  std::string model;
  completion::RawRequest raw;
  ResponseOptions response;
};

struct InfillRequest {
  completion::InfillInput input;
  std::optional<double> most_prompt_ms;
  completion::RawRequest raw;  // Without an input.
  completion::LineLimits lines;
  std::vector<std::string> response_fields;  // None is all.
  bool streams = false;
};

// Both throw support::Error.
[[nodiscard]] InfillRequest read_infill_request(std::string body);
[[nodiscard]] CompletionRequest read_request(Route route, std::string body, const Defaults& defaults);
}  // namespace server::http
