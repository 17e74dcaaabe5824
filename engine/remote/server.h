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

namespace engine::remote {
// `other` speaks OpenAI's completions, as a gateway in front of one of the rest does.
enum class Kind { foretype, llama_server, vllm, sglang, other };
// These two often run on a CPU.
[[nodiscard]] inline bool may_be_slow(Kind kind) { return kind == Kind::foretype || kind == Kind::llama_server; }

[[nodiscard]] std::string_view name_of(Kind kind);

struct Server {
  Kind kind = Kind::other;
  std::string model;   // What requests call it.
  std::string source;  // Where it was loaded from, as far as the server tells: a path, or a repository on the hub.
  std::optional<std::size_t> context_tokens;
};

// Blocking questions, for the start. They throw support::Error, and whatever `on_wait` throws.
class Inquiry {
 public:
  Inquiry(HttpClient& client, std::function<void()> on_wait) : client_(client), on_wait_(std::move(on_wait)) {}

  // The model that `wanted` names, or else the server's first.
  [[nodiscard]] Server describe(const std::optional<std::string>& wanted) const;
  // With special tokens read as such. Nothing if the server has no such route.
  [[nodiscard]] std::optional<std::vector<TokenId>> tokenize(const Server& server, std::string_view text) const;
  // Another foretype's tokenizer, as the bytes of a GGUF file.
  [[nodiscard]] std::string download_tokenizer(const Server& server) const;

  [[nodiscard]] const HttpClient& client() const { return client_; }
  [[nodiscard]] const std::function<void()>& on_wait() const { return on_wait_; }

 private:
  // Nothing if the route does not exist.
  [[nodiscard]] std::optional<std::string> ask(const std::string& path, std::optional<std::string> body = {}) const;
  [[nodiscard]] support::Error stranger() const;

  HttpClient& client_;
  std::function<void()> on_wait_;
};
}  // namespace engine::remote
