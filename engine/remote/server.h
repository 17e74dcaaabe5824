// What a server says of itself and of its model.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/remote/http_client.h"
#include "engine/token.h"
#include "support/json.h"

namespace engine::remote {
// `other` speaks OpenAI's completions, as a gateway in front of one of the rest does.
enum class Kind { foretype, llama_server, vllm, sglang, ollama, lm_studio, other };
// These take no token ids, and give none.
[[nodiscard]] inline bool takes_text(Kind kind) { return kind == Kind::ollama || kind == Kind::lm_studio; }
// These often run on a CPU.
[[nodiscard]] inline bool may_be_slow(Kind kind) {
  return kind == Kind::foretype || kind == Kind::llama_server || takes_text(kind);
}

[[nodiscard]] std::string_view name_of(Kind kind);

struct Server {
  Kind kind = Kind::other;
  std::string model;   // What requests call it.
  std::string source;  // Where it was loaded from, as far as the server tells: a path, or a repository on the hub.
  std::string architecture;  // Empty unless it takes text.
  std::optional<std::size_t> context_tokens;
};

// Nothing unless it is a number that a context's size could be.
[[nodiscard]] std::optional<std::size_t> context_in(const support::Json& value);

// How many timeouts a server may be silent for while it loads a model.
inline constexpr double timeouts_to_load = 10;

// Blocking questions, for the start. They throw support::Error, and whatever `on_wait` throws.
class Inquiry {
 public:
  Inquiry(HttpClient& client, std::function<void()> on_wait) : client_(client), on_wait_(std::move(on_wait)) {}

  // The model that `wanted` names, or else the server's first. One that takes text has the model loaded.
  [[nodiscard]] Server describe(const std::optional<std::string>& wanted) const;
  // With special tokens read as such. Nothing if the server has no such route.
  [[nodiscard]] std::optional<std::vector<TokenId>> tokenize(const Server& server, std::string_view text) const;
  // For a server that takes text, which runs it as a prompt. Nothing if the server does not say.
  [[nodiscard]] std::optional<std::size_t> count_tokens(const Server& server, std::string_view text) const;
  // Another foretype's tokenizer, as the bytes of a GGUF file.
  [[nodiscard]] std::string download_tokenizer(const Server& server) const;

  // Nothing if the route does not exist.
  [[nodiscard]] std::optional<std::string> ask(const std::string& path, std::optional<std::string> body = {},
                                               double timeouts = 1) const;
  // For a route that only some servers have. Null however it is refused.
  [[nodiscard]] support::Json look_at(const std::string& path) const;

  [[nodiscard]] const HttpClient& client() const { return client_; }
  [[nodiscard]] const std::function<void()>& on_wait() const { return on_wait_; }

 private:
  [[nodiscard]] support::Error stranger() const;

  HttpClient& client_;
  std::function<void()> on_wait_;
};
}  // namespace engine::remote
