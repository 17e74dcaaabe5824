// One job on a server, as one request or several.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/job.h"
#include "engine/remote/cache_estimate.h"
#include "engine/remote/events.h"
#include "engine/remote/http_client.h"
#include "engine/remote/request.h"

namespace engine::remote {
// What the jobs of one engine share.
struct SharedState {
  HttpClient& client;
  const Server& server;
  const Tokenizer& tokenizer;
  std::size_t context_tokens;
  CacheEstimate& cache;
  const PromptText* prompt_text;  // Null for a server that takes ids.
};

// Only another foretype can heal a prompt, and not every server can ban tokens. So each token is checked here, and
// where the choice must be narrowed, a request for just one token steers it. Ollama cannot be steered, so that
// token is chosen here, among those that it lists as the likeliest.
class RemoteJob {
 public:
  RemoteJob(const SharedState& shared, Job job);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] bool is_over() const { return finish_.has_value(); }

  // Passes on what has arrived, and ends the job if it is cancelled.
  void listen();
  // Sends the next request, unless one is under way.
  void proceed();
  // Drops the request under way. Only for a job that has written nothing.
  void give_way();
  // Ends the job, as cancelled unless it is over.
  [[nodiscard]] Outcome conclude();

 private:
  struct HttpRequest {
    Leg leg;
    std::unique_ptr<Exchange> exchange;
    EventReader reader;
    Seconds patience;
    std::size_t tokens = 0;
    std::optional<Finish> finish;  // Known before the last event, which has the counts.
  };

  // Turns what the step throws into the job's failure.
  void attempt(void (RemoteJob::*step)());
  void send();
  void read();
  void note(const Event& event);
  // Puts the likeliest token that is allowed in the place of one that is not.
  void choose_allowed(std::vector<Sampled>& tokens) const;
  void take(const Sampled& sampled);
  void end_without_reason();
  void end_request();
  // Drops a request that wrote a token which is not allowed, or none, and prepares a stricter one.
  void refuse(std::optional<TokenId> token);
  void give_up_healing();
  void emit_text(std::string_view text);
  void emit(TokenId token, float log_probability);
  void drop();

  [[nodiscard]] std::size_t tokens_left() const;
  [[nodiscard]] bool is_allowed(TokenId token) const;
  [[nodiscard]] bool stands_for_its_spelling(TokenId token) const;
  [[nodiscard]] float among_healers(const Sampled& sampled) const;

  const SharedState& shared_;
  Job job_;
  std::vector<TokenId> output_;
  std::string unhealed_;
  std::vector<std::string> bad_words_;
  bool must_steer_ = false;
  std::optional<HttpRequest> request_;
  std::optional<Finish> finish_;
  std::string error_;
  Stats stats_;
  std::size_t legs_ = 0;
  Clock::time_point started_ = Clock::now();
  std::optional<Clock::time_point> prefilled_;
  std::optional<double> reported_prefill_ms_;  // Only for a job that warms, by which a server is timed.
};
}  // namespace engine::remote
