#include "engine/remote/request.h"

#include <algorithm>
#include <array>

#include "support/json.h"

namespace engine::remote {
using support::Json;

namespace {
constexpr int strongest_bias = 100;  // OpenAI's bound, which vLLM enforces.

// A token that heals is judged among its rivals. Only suggestions have a use for probabilities, which cost time.
int probabilities_wanted(Kind kind, const Job& job, const Leg& leg) {
  if (job.priority != Priority::typing) return 0;
  if (leg.allowed.empty()) return 1;
  return kind == Kind::other ? 5 : 20;  // OpenAI's limit, and vLLM's.
}

void add_bias(Json& body, const Leg& leg) {
  for (const TokenId token : leg.allowed.empty() ? leg.banned : leg.allowed)
    body["logit_bias"][std::to_string(token)] = leg.allowed.empty() ? -strongest_bias : strongest_bias;
}

// Whatever is left out, a server fills in from its own flags or from the model's generation_config.json.
void add_llama_fields(Json& body, const Job& job, const Leg& leg) {
  body.update(
      {{"n_predict", std::max<std::size_t>(leg.max_tokens, 1)},
       {"top_k", job.sampling.top_k.value_or(0)},
       {"min_p", 0},
       {"repeat_penalty", 1},
       {"n_probs", probabilities_wanted(Kind::llama_server, job, leg)},
       {"cache_prompt", true},
       {"return_progress", true},
       {"id_slot", leg.slot.value_or(-1)},
       {"response_fields", {"stop", "stop_type", "timings", "id_slot"}}});  // Or the last event repeats the prompt.
  add_bias(body, leg);
}

void add_openai_fields(Json& body, Kind kind, const Job& job, const Leg& leg) {
  body.update({{"max_tokens", std::max<std::size_t>(leg.max_tokens, 1)},
               {"top_k", job.sampling.top_k ? Json(*job.sampling.top_k) : Json(-1)},
               {"repetition_penalty", 1},
               {"skip_special_tokens", false},  // Or a server that gives no ids would drop them unseen.
               {"stream_options", {{"include_usage", true}}},
               {"return_token_ids", true},
               {"stop_token_ids", job.stop_tokens}});
  if (const int count = probabilities_wanted(kind, job, leg); count > 0) body["logprobs"] = count;
  if (!leg.bad_words.empty()) body["bad_words"] = leg.bad_words;
  if (kind == Kind::vllm && !leg.allowed.empty()) {
    body["allowed_token_ids"] = leg.allowed;
  } else if (leg.max_tokens == 1 || kind == Kind::sglang) {
    // With speculative decoding on, vLLM refuses any bias. So it gets one only where a job cannot do without.
    add_bias(body, leg);
  }
}

void add_foretype_fields(Json& body, const Job& job, const Leg& leg) {
  constexpr std::size_t most_checkpoints = 32;
  constexpr std::array priorities{"typing", "chat", "background"};
  const std::span<const Checkpoint> checkpoints = job.prompt.checkpoints;
  std::vector<std::size_t> positions;
  for (const Checkpoint& checkpoint : checkpoints.last(std::min(checkpoints.size(), most_checkpoints)))
    positions.push_back(checkpoint.position);
  body.update({{"max_tokens", leg.max_tokens},
               {"logprobs", 0},
               {"return_token_ids", true},
               {"stop_token_ids", job.stop_tokens},
               {"foretype",
                {{"joints", positions},
                 {"healing", std::vector<unsigned char>(leg.healing.begin(), leg.healing.end())},
                 {"banned_tokens", leg.banned},
                 {"likely_output", job.likely_output},
                 {"priority", priorities.at(static_cast<std::size_t>(job.priority))},
                 {"progress", true}}}});
  if (job.sampling.top_k) body["top_k"] = *job.sampling.top_k;
}
}  // namespace

// llama-server's OpenAI route gives no ids, and takes none once a vision projector is loaded.
std::string_view completion_path(Kind kind) { return kind == Kind::llama_server ? "/completion" : "/v1/completions"; }

std::string request_body(const Server& server, const Job& job, const Leg& leg) {
  constexpr std::uint64_t seeds = std::uint64_t{1} << 31;
  constexpr float least_top_p = 1e-6F;
  Json body{{"model", server.model},
            {"prompt", leg.prompt},
            {"stream", true},
            {"temperature", job.sampling.temperature},
            {"top_p", std::max(job.sampling.top_p, least_top_p)},
            {"presence_penalty", 0},
            {"frequency_penalty", 0}};
  if (job.sampling.temperature > 0) body["seed"] = job.sampling.seed % seeds;
  if (server.kind == Kind::llama_server) {
    add_llama_fields(body, job, leg);
  } else if (server.kind == Kind::foretype) {
    add_foretype_fields(body, job, leg);
  } else {
    add_openai_fields(body, server.kind, job, leg);
  }
  return body.dump(-1, ' ', false, Json::error_handler_t::replace);
}
}  // namespace engine::remote
