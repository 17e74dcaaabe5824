// Completion for commands, which have no idle time: they wait for the whole prompt.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <vector>

#include "completion/options.h"
#include "completion/prompt/prompt_report.h"
#include "completion/suggestion.h"

namespace engine {
class Engine;
}

namespace completion {
struct CursorRequest {
  std::vector<std::filesystem::path> folders;  // Absolute.
  Document document;
  std::size_t offset = 0;  // The cursor, in bytes.
};

// Both block, and throw support::Error for an excluded file or a failure of the engine.
[[nodiscard]] PromptReport describe_prompt(engine::Engine& engine, const CursorRequest& request,
                                           const Options& options);
// The first choice of an explicit request. `progress` runs on the engine's thread.
[[nodiscard]] Answer complete_once(engine::Engine& engine, const CursorRequest& request, const Options& options,
                                   const std::function<void(std::size_t warm, std::size_t total)>& progress = {});
}  // namespace completion
