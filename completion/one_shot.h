// Completion for commands, which have no idle time: they wait for the whole prompt.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "completion/options.h"
#include "completion/suggestion.h"
#include "engine/token.h"

namespace engine {
class Engine;
}

namespace completion {
struct Place {
  std::vector<std::filesystem::path> folders;  // Absolute.
  Document document;
  std::size_t offset = 0;  // The cursor, in bytes.
};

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

// Both block, and throw support::Error for an excluded file or a failure of the engine.
[[nodiscard]] PromptReport describe_prompt(engine::Engine& engine, const Place& place, const Options& options);
// `progress` runs on the engine's thread.
[[nodiscard]] Answer complete_once(engine::Engine& engine, const Place& place, const Options& options,
                                   const std::function<void(std::size_t warm, std::size_t total)>& progress = {});
}  // namespace completion
