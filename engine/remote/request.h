// One streamed request for tokens, as each kind of server wants it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/job.h"
#include "engine/remote/server.h"

namespace engine::remote {
// vLLM's limit on the tokens that a request may allow or bias.
inline constexpr std::size_t most_listed_tokens = 1024;

// The part of a job that one request does.
struct Leg {
  std::vector<TokenId> prompt;
  std::string text;  // The prompt, for a server that takes text.
  std::size_t max_tokens = 0;
  bool is_steered = false;       // It asks for one token, from among those that the job allows.
  std::string healing;           // For another foretype.
  std::vector<TokenId> allowed;  // Empty allows all but the banned.
  std::vector<TokenId> banned;
  std::vector<std::string> bad_words;  // For vLLM: the spellings of banned tokens that the model has reached for.
  std::optional<int> slot;             // llama-server's.
};

[[nodiscard]] std::string_view completion_path(Kind kind);
[[nodiscard]] std::string request_body(const Server& server, const Job& job, const Leg& leg);
}  // namespace engine::remote
