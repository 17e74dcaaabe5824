// Spells a client's request for one model, with checkpoints where the client's next request is likely to branch off.
#pragma once

#include <optional>
#include <string>

#include "completion/raw/request.h"
#include "engine/engine.h"
#include "support/error.h"

namespace completion {
class PromptTooLong : public support::Error {
 public:
  using Error::Error;
};

struct RawJob {
  engine::Job job;                                 // Without callbacks.
  std::optional<engine::TokenId> end_of_thinking;  // If the prompt ends inside a think block.
  std::optional<std::string> warning;              // Cause and hint, if part of the request has no effect.
};

// Clients guess a model's infill markers from its name. If the text is an infill prompt in common markers that this
// model lacks, it would read as junk, and this gives its parts.
[[nodiscard]] std::optional<FillInput> infill_in_other_markers(const engine::Tokenizer& tokenizer,
                                                               std::string_view text);

// Throws support::Error for a request that this model cannot serve.
[[nodiscard]] RawJob make_raw_job(const engine::Engine& engine, const RawRequest& request);
}  // namespace completion
