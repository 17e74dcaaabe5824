// What the user can set about refactors and questions.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace completion {
struct ChatOptions {
  bool thinking = false;  // For questions only.
  // The size of a whole prompt. By default it follows the machine's prefill speed.
  std::optional<std::size_t> context_tokens;
  // The longest output. By default each job has a limit of its own.
  std::optional<std::size_t> max_tokens;
  // As `Options::state_folder`. With one, the engine's state after the outline outlasts the process.
  std::optional<std::filesystem::path> state_folder;

  bool operator==(const ChatOptions&) const = default;
};
}  // namespace completion
