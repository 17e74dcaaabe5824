// A job's figures, as `foretype/status` and the commands give them.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/job.h"

namespace lsp {
inline nlohmann::json stats_json(const engine::Stats& stats) {
  return {{"promptTokens", stats.prompt_tokens},     {"reusedTokens", stats.reused_tokens},
          {"computedTokens", stats.computed_tokens}, {"generatedTokens", stats.generated_tokens},
          {"draftedTokens", stats.drafted_tokens},   {"acceptedTokens", stats.accepted_tokens},
          {"prefillMs", stats.prefill_ms},           {"decodeMs", stats.decode_ms}};
}
}  // namespace lsp
