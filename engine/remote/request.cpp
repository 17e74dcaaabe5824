#include "engine/remote/request.h"

#include <algorithm>

#include "engine/remote/ollama.h"
#include "support/json.h"

namespace engine::remote {
using support::Json;

namespace {
constexpr int strongest_bias = 100;  // OpenAI's bound, which vLLM enforces.

// Suggestions, next edits and warming come with the keys. Refactors and answers are rare and long.
bool comes_with_keys(const Job& job) {
  constexpr std::size_t longest_next_edit = 512;
  return job.priority != Priority::chat || job.max_tokens <= longest_next_edit;
}

// A token that heals is judged among its rivals. Long jobs have no use for probabilities, which cost time.
int probabilities_wanted(Kind kind, const Job& job, const Leg& leg) {
  if (kind == Kind::ollama && leg.is_steered) return 20;  // Its limit.
  if (job.max_tokens == 0 || !comes_with_keys(job)) return 0;
  if (leg.allowed.empty()) return 1;
  return kind == Kind::other ? 5 : 20;  // OpenAI's limit, and vLLM's.
}

void add_bias(Json& body, const Leg& leg) {
  for (const TokenId token : leg.allowed.empty() ? leg.banned : leg.allowed)
    body["logit_bias"][std::to_string(token)] = leg.allowed.empty() ? -strongest_bias : strongest_bias;
}

// Whatever is left out, a server fills in from its own flags or from the model's files.
Json sampling_fields(Kind kind, const Sampling& sampling) {
  constexpr std::uint64_t seeds = std::uint64_t{1} << 31;
  constexpr float least_top_p = 1e-6F;
  const bool has_llama_names = kind == Kind::llama_server || takes_text(kind);
  const int all_tokens = has_llama_names || kind == Kind::foretype ? 0 : -1;
  Json fields{{"temperature", sampling.temperature},
              {"top_p", std::max(sampling.top_p, least_top_p)},
              {"top_k", sampling.top_k ? Json(*sampling.top_k) : Json(all_tokens)},
              {"min_p", sampling.min_p},
              {"presence_penalty", sampling.presence_penalty},
              {"frequency_penalty", sampling.frequency_penalty},
              {has_llama_names ? "repeat_penalty" : "repetition_penalty", sampling.repetition_penalty}};
  if (sampling.temperature > 0) fields["seed"] = sampling.seed % seeds;
  return fields;
}

void add_llama_fields(Json& body, const Job& job, const Leg& leg) {
  body.update(
      {{"n_predict", std::max<std::size_t>(leg.max_tokens, 1)},
       {"n_probs", probabilities_wanted(Kind::llama_server, job, leg)},
       {"cache_prompt", true},
       {"return_progress", true},
       {"id_slot", leg.slot.value_or(-1)},
       {"response_fields", {"stop", "stop_type", "timings", "id_slot"}}});  // Or the last event repeats the prompt.
  add_bias(body, leg);
}

void add_openai_fields(Json& body, Kind kind, const Job& job, const Leg& leg) {
  body.update({{"max_tokens", std::max<std::size_t>(leg.max_tokens, 1)},
               {"skip_special_tokens", false},  // Or a server that gives no ids would drop them unseen.
               {"stream_options", {{"include_usage", true}}},
               {"stop_token_ids", job.stop_tokens}});
  // `return_token_ids` also brings the whole prompt back. vLLM can name the tokens of its probabilities by their ids
  // instead. From the others, the few tokens that a key needs are read as text.
  const int count = probabilities_wanted(kind, job, leg);
  if (count > 0 || (kind == Kind::vllm && job.max_tokens > 0)) body["logprobs"] = count;
  if (kind != Kind::sglang) body["return_tokens_as_token_ids"] = true;
  body["return_token_ids"] = kind != Kind::vllm && !comes_with_keys(job);
  if (!leg.bad_words.empty()) body["bad_words"] = leg.bad_words;
  if (kind == Kind::vllm && !leg.allowed.empty()) {
    body["allowed_token_ids"] = leg.allowed;
  } else if (leg.max_tokens == 1 || kind == Kind::sglang) {
    // With speculative decoding on, vLLM refuses any bias. So it gets one only where a job cannot do without.
    add_bias(body, leg);
  }
}

Json ollama_body(const Server& server, const Job& job, const Leg& leg) {
  const int count = probabilities_wanted(Kind::ollama, job, leg);
  Json body = ollama_request(server);
  // For any rivals at all it sorts the vocabulary at each token.
  body.update(
      {{"prompt", leg.text}, {"stream", true}, {"logprobs", count > 0}, {"top_logprobs", leg.is_steered ? count : 0}});
  body["options"].update(sampling_fields(Kind::ollama, job.sampling));
  // The model's own stop strings would end a reply at text that only spells them.
  body["options"].update({{"num_predict", std::max<std::size_t>(leg.max_tokens, 1)}, {"stop", Json::array()}});
  return body;
}

// It gives no probabilities.
void add_lm_studio_fields(Json& body, const Leg& leg) {
  body.update({{"prompt", leg.text}, {"max_tokens", std::max<std::size_t>(leg.max_tokens, 1)}});
  if (leg.is_steered) add_bias(body, leg);
}

// The HTTP API has no class for expected prompts, which only warm the cache too.
const char* priority_name(Priority priority) {
  if (priority == Priority::typing) return "typing";
  return priority == Priority::chat ? "chat" : "background";
}

void add_foretype_fields(Json& body, const Job& job, const Leg& leg) {
  constexpr std::size_t most_checkpoints = 32;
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
                 {"priority", priority_name(job.priority)},
                 {"progress", true}}}});
}
}  // namespace

// llama-server's OpenAI route gives no ids, and takes none once a vision projector is loaded.
// Ollama's applies the chat template.
std::string_view completion_path(Kind kind) {
  if (kind == Kind::ollama) return "/api/generate";
  return kind == Kind::llama_server ? "/completion" : "/v1/completions";
}

std::string request_body(const Server& server, const Job& job, const Leg& leg) {
  const auto text_of = [](const Json& body) { return body.dump(-1, ' ', false, Json::error_handler_t::replace); };
  if (server.kind == Kind::ollama) return text_of(ollama_body(server, job, leg));
  Json body = sampling_fields(server.kind, job.sampling);
  body.update({{"model", server.model}, {"prompt", leg.prompt}, {"stream", true}});
  if (server.kind == Kind::llama_server) {
    add_llama_fields(body, job, leg);
  } else if (server.kind == Kind::foretype) {
    add_foretype_fields(body, job, leg);
  } else if (server.kind == Kind::lm_studio) {
    add_lm_studio_fields(body, leg);
  } else {
    add_openai_fields(body, server.kind, job, leg);
  }
  return text_of(body);
}
}  // namespace engine::remote
