// A prompt, described for the user.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/token.h"

namespace completion {
struct LayerReport {
  std::string name;  // "pack", "working_set", "frame" or "tail".
  std::size_t tokens = 0;
  std::vector<std::string> files;  // As the prompt names them.
};

struct PromptReport {
  // All that the model is given, special tokens spelled out: the tokens' bytes, and then `healing`.
  std::string text;
  std::vector<engine::TokenId> tokens;
  std::string healing;  // The last bytes before the cursor, which the model must write again.
  std::vector<LayerReport> layers;
};
}  // namespace completion
