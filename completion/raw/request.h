// What a client asks of the model when it brings its own prompt, and no repository is involved.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "completion/options.h"
#include "engine/job.h"

namespace completion {
// Text has about half as many bytes to a token.
inline constexpr std::size_t ample_bytes_per_token = 8;

// Nothing takes a fence off a raw answer, as a chat prompt would need.
[[nodiscard]] constexpr Order without_fence(Order order) { return order == Order::chat ? Order::tail : order; }

struct TextInput {
  std::string text;
  bool parse_special = false;  // The spelling of a control token gives that token.
  bool ends_file = false;      // It is code, and the client has said that its suffix is empty.
};

struct FillInput {
  std::string prefix;
  std::string suffix;
  Order order = Order::tail;
};

// From `InfillPrompts`.
struct SpelledInfill {
  engine::Prompt prompt;
  std::string healing;
  Order order = Order::tail;
};

struct ChatInput {
  enum class Role { system, user, assistant };
  struct Message {
    Role role;
    std::string text;
  };

  std::vector<Message> messages;  // At least one. A last one of the assistant's is continued.
  bool thinking = false;
};

// Nothing in it is trusted.
struct RawRequest {
  std::variant<std::vector<engine::TokenId>, TextInput, FillInput, SpelledInfill, ChatInput> input;
  std::optional<std::size_t> max_tokens;
  engine::SamplingChoices
      sampling;  // Infill is greedy by default, and the rest is sampled as the model's makers advise.
  std::uint64_t seed = 0;
  std::vector<std::string> stop_strings;  // None is empty.
  std::string prediction;

  // For clients that drive the engine by tokens. See engine::Job.
  std::optional<std::vector<std::size_t>> checkpoints;
  std::string healing;
  bool ignores_end_tokens = false;
  std::vector<engine::TokenId> stop_tokens;
  std::vector<engine::TokenId> banned_tokens;
  std::vector<engine::TokenId> likely_output;
  std::optional<engine::Priority> priority;
};
}  // namespace completion
