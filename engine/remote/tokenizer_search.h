// Finds the tokenizer of a server's model. Prompts travel as token ids, so it must be the very same.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/remote/server.h"
#include "engine/tokenizer/tokenizer.h"

namespace engine::remote {
struct FoundTokenizer {
  Tokenizer tokenizer;
  // Of the model that it came with.
  std::string architecture;
  std::optional<std::size_t> context_tokens;
};

// `model` is the setting. Throws support::Error.
[[nodiscard]] FoundTokenizer find_tokenizer(const Inquiry& inquiry, const Server& server,
                                            const std::optional<std::string>& model);
}  // namespace engine::remote
