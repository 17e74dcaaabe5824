// Reads the events of a streamed reply into one form for every kind of server.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/remote/prompt_text.h"
#include "engine/remote/server.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/json.h"

namespace engine::remote {
using support::Json;

struct Sampled {
  TokenId token = 0;
  float log_probability = 0;                               // 0 if the server gives none.
  std::vector<std::pair<std::string, float>> likeliest{};  // The best tokens' text, with the same.
};

struct Event {
  std::vector<Sampled> tokens;
  std::optional<Finish> finish;  // `stop_token` or `length`.
  bool is_last = false;
  std::optional<int> slot;
  std::optional<std::size_t> warm_tokens;
  std::optional<std::size_t> reused_tokens;
  std::optional<double> prefill_ms;  // Ollama's, which leaves out its own fixed cost for a request.
  std::size_t drafted_tokens = 0;
  std::size_t accepted_tokens = 0;
};

class EventReader {
 public:
  // `prompt_text` is null for a server that takes ids. Otherwise it has spelled `prompt`.
  EventReader(const HttpClient& client, Kind kind, const Tokenizer& tokenizer, const PromptText* prompt_text,
              std::string prompt)
      : client_(client),
        kind_(kind),
        tokenizer_(tokenizer),
        prompt_text_(prompt_text),
        written_(std::move(prompt)),
        has_ids_(kind == Kind::foretype) {}

  void add(std::string_view bytes);
  // Nothing until a whole one has arrived. Throws support::Error for one that reports an error or makes no sense.
  [[nodiscard]] std::optional<Event> next();

 private:
  [[nodiscard]] Event read(std::string_view data);
  [[nodiscard]] Event read_llama(const Json& chunk) const;
  [[nodiscard]] Event read_openai(const Json& chunk);
  [[nodiscard]] Event read_ollama(const Json& chunk);
  [[nodiscard]] Finish finish_for(const std::string& reason) const;
  void add_piece(std::vector<Sampled>& tokens, std::string_view piece);
  void add_probabilities(std::vector<Sampled>& tokens, const Json& logprobs) const;
  [[nodiscard]] TokenId known_token(const Json& id) const;
  [[nodiscard]] support::Error changed_model() const;

  const HttpClient& client_;
  Kind kind_;
  const Tokenizer& tokenizer_;
  const PromptText* prompt_text_;
  std::string written_;  // The prompt and the reply so far, as the server has them.
  bool has_ids_;
  std::string text_;
  std::size_t read_ = 0;  // How much of `text_`.
};
}  // namespace engine::remote
