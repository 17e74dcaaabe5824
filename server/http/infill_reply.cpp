#include "server/http/infill_reply.h"

#include <algorithm>
#include <ranges>

#include "completion/raw/raw_reader.h"
#include "lsp/rpc/json_body.h"
#include "server/http/api_error.h"

namespace server::http {
using support::Json;

namespace {
Json timings_json(const engine::Stats& stats) {
  Json timings{{"cache_n", stats.reused_tokens}};
  const auto add = [&](const std::string& phase, std::size_t tokens, double ms) {
    const auto count = static_cast<double>(tokens);
    timings[phase + "_n"] = tokens;
    timings[phase + "_ms"] = ms;
    timings[phase + "_per_token_ms"] = tokens > 0 ? ms / count : 0.0;
    timings[phase + "_per_second"] = ms > 0 ? 1000 * count / ms : 0.0;
  };
  add("prompt", stats.computed_tokens, stats.prefill_ms);
  add("predicted", stats.generated_tokens, stats.decode_ms);
  return timings;
}

// Each path, such as `timings/prompt_n`, becomes the name of its value.
Json only_fields(const Json& whole, const std::vector<std::string>& paths) {
  Json chosen = Json::object();
  for (const std::string& path : paths) {
    const Json* value = &whole;
    for (const auto name : std::views::split(path, '/'))
      value = &support::field(*value, std::string(name.begin(), name.end()));
    if (!path.empty() && !value->is_null()) chosen[path] = *value;
  }
  return chosen;
}

// Only the engine's thread uses it.
class InfillReply {
 public:
  InfillReply(const engine::Engine& engine, const completion::InfillJob& job, const InfillRequest& asked,
              const std::string& model_id, Outlet outlet)
      : outlet_(std::move(outlet)),
        reader_(engine.tokenizer(), job.raw, asked.raw.stop_strings, asked.lines),
        fields_(asked.response_fields),
        streams_(asked.streams),
        only_warms_(job.raw.job.max_tokens == 0) {
    const engine::Sampling& sampling = job.raw.job.sampling;
    last_ = {{"index", 0},
             {"stop", true},
             {"model", model_id},
             {"truncated", job.is_truncated},
             {"generation_settings",
              {{"n_ctx", engine.info().context_tokens},
               {"n_predict", job.raw.job.max_tokens},
               {"temperature", sampling.temperature}}}};
    if (job.raw.warning) last_["warning"] = *job.raw.warning;
  }

  bool on_token(engine::TokenId token, float log_probability) {
    const bool wants_more = reader_.read(token, log_probability);
    if (streams_) send_news();
    return wants_more;
  }

  void on_done(const engine::Outcome& outcome) {
    // A newer warm-up has taken this one's place.
    if (outcome.finish == engine::Finish::cancelled && !only_warms_) return outlet_.answer(model_has_left());
    if (outcome.finish == engine::Finish::failed)
      return outlet_.answer(error_response({500, "engine_failed"}, outcome.error));
    reader_.finish();
    if (streams_) send_news();
    const engine::Stats& stats = outcome.stats;
    const bool has_ended = outcome.finish == engine::Finish::stop_token && !reader_.has_stopped();
    last_.update({{"content", reader_.take().text},
                  {"stop_type", has_ended                       ? "eos"
                                : reader_.stop_string().empty() ? "limit"
                                                                : "word"},
                  {"stopping_word", reader_.stop_string()},
                  {"tokens_predicted", stats.generated_tokens},
                  {"tokens_evaluated", stats.prompt_tokens},
                  {"tokens_cached", stats.prompt_tokens + stats.generated_tokens},
                  {"timings", timings_json(stats)}});
    const std::string body = lsp::json_body(fields_.empty() ? last_ : only_fields(last_, fields_));
    streams_ ? outlet_.end_events(event(body)) : outlet_.answer({.body = body});
  }

 private:
  void send_news() {
    const std::string text = reader_.take().text;
    if (!text.empty())
      outlet_.send_events(event(lsp::json_body(Json{{"index", 0}, {"content", text}, {"stop", false}})));
  }

  Outlet outlet_;
  completion::RawReader reader_;
  std::vector<std::string> fields_;
  bool streams_;
  bool only_warms_;
  Json last_;
};
}  // namespace

void run_infill(const engine::Engine& engine, completion::Infiller& infiller, const std::string& model_id,
                const InfillRequest& asked, const Outlet& outlet) {
  completion::InfillJob infill = infiller.job_for(asked.input, asked.most_prompt_ms, asked.raw);
  const auto reply = std::make_shared<InfillReply>(engine, infill, asked, model_id, outlet);
  engine::Job& job = infill.raw.job;
  job.cancelled = outlet.ended();
  job.on_token = [reply](engine::TokenId token, float chance) { return reply->on_token(token, chance); };
  job.on_done = [reply](const engine::Outcome& outcome) { reply->on_done(outcome); };
  if (asked.streams) outlet.begin_events();
  infiller.submit(std::move(infill));
}
}  // namespace server::http
