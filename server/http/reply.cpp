#include "server/http/reply.h"

#include <fmt/core.h>

#include <ctime>
#include <random>

#include "completion/raw/raw_reader.h"
#include "lsp/protocol/stats_json.h"
#include "lsp/rpc/json_body.h"
#include "server/http/api_error.h"

namespace server::http {
using support::Json;

namespace {
using completion::DirectOutput;

Json usage_json(const engine::Stats& stats) {
  Json usage;
  usage["prompt_tokens"] = stats.prompt_tokens;
  usage["completion_tokens"] = stats.generated_tokens;
  usage["total_tokens"] = stats.prompt_tokens + stats.generated_tokens;
  usage["prompt_tokens_details"]["cached_tokens"] = stats.reused_tokens;
  return usage;
}

Json completion_logprobs(const DirectOutput& output) {
  Json logprobs;
  Json& texts = logprobs["tokens"] = Json::array();
  Json& values = logprobs["token_logprobs"] = Json::array();
  for (const DirectOutput::Token& token : output.tokens) {
    texts.push_back(token.bytes);
    values.push_back(token.log_probability);
  }
  return logprobs;
}

Json chat_logprobs(const DirectOutput& output) {
  Json logprobs;
  Json& content = logprobs["content"] = Json::array();
  for (const DirectOutput::Token& token : output.tokens) {
    Json& entry = content.emplace_back();
    entry["token"] = token.bytes;
    entry["logprob"] = token.log_probability;
    entry["bytes"] = std::vector<std::uint8_t>(token.bytes.begin(), token.bytes.end());
    entry["top_logprobs"] = Json::array();
  }
  return logprobs;
}

// After `begin`, only the engine's thread uses it.
class Reply {
 public:
  Reply(const engine::Tokenizer& tokenizer, const completion::RawJob& raw, const CompletionRequest& asked,
        const std::string& model_id, Outlet outlet)
      : response_(asked.response), outlet_(std::move(outlet)), reader_(tokenizer, raw, asked.raw.stop_strings) {
    std::random_device random;
    envelope_["id"] =
        fmt::format("{}-{:08x}{:08x}{:08x}", is_chat() ? "chatcmpl" : "cmpl", random(), random(), random());
    envelope_["object"] = !is_chat()          ? "text_completion"
                          : response_.streams ? "chat.completion.chunk"
                                              : "chat.completion";
    envelope_["created"] = std::time(nullptr);
    envelope_["model"] = model_id;
    if (response_.streams && response_.with_usage_chunk) envelope_["usage"] = nullptr;
    if (response_.ignores_tools) envelope_["warning"] = "foretype calls no tools, so the model answered without them";
    if (raw.warning) envelope_["warning"] = *raw.warning;
  }

  void begin() {
    if (!response_.streams) return;
    outlet_.begin_events();
    if (!is_chat()) return;
    Json chunk = object_of({});
    Json& delta = chunk["choices"].front()["delta"];
    delta["role"] = "assistant";
    delta["content"] = "";
    outlet_.send_events(event(lsp::json_body(chunk)));
  }

  void on_progress(std::size_t warm_tokens) {
    Json chunk = object_of({});
    chunk["foretype"]["warm_tokens"] = warm_tokens;
    outlet_.send_events(event(lsp::json_body(chunk)));
  }

  bool on_token(engine::TokenId token, float log_probability) {
    const bool wants_more = reader_.read(token, log_probability);
    if (response_.streams) send_news();
    return wants_more;
  }

  void on_done(const engine::Outcome& outcome) {
    if (outcome.finish == engine::Finish::cancelled) return outlet_.answer(model_has_left());
    if (outcome.finish == engine::Finish::failed) {
      return outlet_.answer(error_response({500, "engine_failed"}, outcome.error));
    }
    reader_.finish();
    if (response_.streams) send_news();
    Json last = object_of(reader_.take());
    const bool is_cut_off = outcome.finish == engine::Finish::length && !reader_.has_stopped();
    last["choices"].front()["finish_reason"] = is_cut_off ? "length" : "stop";
    last["foretype"]["stats"] = lsp::stats_json(outcome.stats);
    if (!response_.streams) {
      last["usage"] = usage_json(outcome.stats);
      return outlet_.answer({.body = lsp::json_body(last)});
    }

    std::string events = event(lsp::json_body(last));
    if (response_.with_usage_chunk) {
      envelope_["choices"] = Json::array();
      envelope_["usage"] = usage_json(outcome.stats);
      events += event(lsp::json_body(envelope_));
    }
    outlet_.end_events(events + event("[DONE]"));
  }

 private:
  [[nodiscard]] bool is_chat() const { return response_.route == Route::chat; }

  void send_news() {
    const DirectOutput news = reader_.take();
    const bool has_tokens = !news.tokens.empty() && (response_.with_logprobs || response_.with_token_ids);
    if (has_tokens || !news.text.empty() || !news.thinking.empty()) {
      outlet_.send_events(event(lsp::json_body(object_of(news))));
    }
  }

  [[nodiscard]] Json object_of(const DirectOutput& output) const {
    Json object = envelope_;
    Json& choice = object["choices"].emplace_back();
    choice["index"] = 0;
    choice["finish_reason"] = nullptr;
    choice["logprobs"] = nullptr;
    if (response_.with_logprobs) choice["logprobs"] = is_chat() ? chat_logprobs(output) : completion_logprobs(output);
    if (response_.with_token_ids) {
      Json& ids = choice["token_ids"] = Json::array();
      for (const DirectOutput::Token& token : output.tokens) ids.push_back(token.id);
    }
    if (!is_chat()) {
      choice["text"] = output.text;
      return object;
    }
    Json& message = choice[response_.streams ? "delta" : "message"] = Json::object();
    if (!response_.streams) message["role"] = "assistant";
    if (!response_.streams || !output.text.empty()) message["content"] = output.text;
    if (!output.thinking.empty()) message["reasoning_content"] = output.thinking;
    return object;
  }

  ResponseOptions response_;
  Outlet outlet_;
  completion::RawReader reader_;
  Json envelope_;  // What every chunk repeats.
};
}  // namespace

void run_request(engine::Engine& engine, const std::string& model_id, const CompletionRequest& asked,
                 const Outlet& outlet) {
  completion::RawJob raw = completion::make_raw_job(engine, asked.raw);
  const auto reply = std::make_shared<Reply>(engine.tokenizer(), raw, asked, model_id, outlet);
  engine::Job& job = raw.job;
  job.cancelled = outlet.ended();
  job.on_token = [reply](engine::TokenId token, float chance) { return reply->on_token(token, chance); };
  job.on_done = [reply](const engine::Outcome& outcome) { reply->on_done(outcome); };
  if (asked.response.streams && asked.response.with_progress) {
    job.on_progress = [reply](std::size_t warm_tokens) { reply->on_progress(warm_tokens); };
  }
  reply->begin();
  engine.submit(std::move(job));
}
}  // namespace server::http
