// Finds the tokenizer of a server's model. Prompts are built of its tokens, so it must be the very same.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/remote/remote_engine.h"

namespace models {
// An `engine::remote::FindTokenizer`.
[[nodiscard]] engine::remote::FoundTokenizer find_tokenizer(const engine::remote::Inquiry& inquiry,
                                                            const engine::remote::Server& server,
                                                            const std::optional<std::string>& model);
}  // namespace models
