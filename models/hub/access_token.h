// Finds the user's Hugging Face token, in the places where huggingface_hub looks for it.
#pragma once

#include <optional>
#include <string>

namespace models {
struct AccessToken {
  std::string secret;          // Never to be printed.
  std::string origin;          // For messages: the variable's name, or "the token in PATH".
  bool is_from_login = false;  // Read from the file that `hf auth login` writes.
};

// HF_TOKEN, else HUGGING_FACE_HUB_TOKEN, else the file at $HF_TOKEN_PATH or $HF_HOME/token.
// HF_HUB_DISABLE_IMPLICIT_TOKEN keeps the file from being used.
[[nodiscard]] std::optional<AccessToken> find_access_token();
}  // namespace models
