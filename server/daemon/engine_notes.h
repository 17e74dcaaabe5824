// The engine's types as they travel between a command and the server that lends it a model.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/engine.h"

namespace engine {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, position, saved)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prompt, tokens, checkpoints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, temperature, top_p, seed, min_p, presence_penalty, frequency_penalty,
                                   repetition_penalty)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stats, prompt_tokens, reused_tokens, computed_tokens, generated_tokens,
                                   drafted_tokens, accepted_tokens, prefill_ms, decode_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, finish, error, stats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speed, prefill_seconds, decode_seconds, attention_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryFit, bound, remedy, trained_tokens, cache_bytes, paged_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelInfo, name, architecture, back_end, context_tokens, file_bytes,
                                   weight_bytes_per_token, kv_bytes_per_token, state_bytes, drafts_with_mtp, memory)
}  // namespace engine

namespace server {
// Without its callbacks and its priority.
[[nodiscard]] inline nlohmann::json job_note(const engine::Job& job) {
  nlohmann::json note{{"type", "job"},
                      {"prompt", job.prompt},
                      {"max_tokens", job.max_tokens},
                      {"sampling", job.sampling},
                      {"healing", job.healing},
                      {"stop_tokens", job.stop_tokens},
                      {"banned_tokens", job.banned_tokens},
                      {"likely_output", job.likely_output},
                      {"wants_logits", job.on_logits != nullptr}};
  if (job.sampling.top_k) note["top_k"] = *job.sampling.top_k;
  return note;
}

[[nodiscard]] inline engine::Job job_in(const nlohmann::json& note) {
  engine::Job job{.prompt = note.at("prompt").get<engine::Prompt>(),
                  .max_tokens = note.at("max_tokens"),
                  .sampling = note.at("sampling").get<engine::Sampling>(),
                  .healing = note.at("healing")};
  note.at("stop_tokens").get_to(job.stop_tokens);
  note.at("banned_tokens").get_to(job.banned_tokens);
  note.at("likely_output").get_to(job.likely_output);
  if (note.contains("top_k")) job.sampling.top_k = note["top_k"].get<std::size_t>();
  return job;
}
}  // namespace server
