// What the user can set about completion.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace completion {
enum class Multiline { automatic, always, never };

// Where the text that is being typed goes in a fill-in-the-middle prompt.
enum class Order {
  tail,  // After the middle marker, so that a key only appends.
  psm,   // In the prefix, so that a key recomputes the suffix.
  chat,  // At the start of the assistant's turn, after a user's turn that shows the gap. For instruct models.
};

// When background work may run. These are not settings.
struct Pace {
  std::chrono::milliseconds idle_delay{300};            // From the user's last action.
  std::chrono::milliseconds rebuild_interval{120'000};  // The least between two packs, unless text must go.
  std::filesystem::path system_root = "/";              // Where to ask about the battery.

  bool operator==(const Pace&) const = default;
};

inline constexpr double default_min_confidence = 0.1;

struct Options {
  // The size of the whole prompt. By default, what the model, the memory and the machine's speed allow.
  std::optional<std::size_t> context_tokens;
  std::vector<std::string> exclude;  // Patterns as in .gitignore.
  std::size_t max_tokens = 128;
  Multiline multiline = Multiline::automatic;
  Order order = Order::tail;
  std::vector<std::string> disabled_languages;  // As LSP names them.
  std::vector<std::string> disabled_paths;      // Patterns as in .gitignore. Such files may still enter other prompts.
  bool in_comments = true;
  // From 0 to 1. An automatic request gets nothing if the model is less sure than this.
  double min_confidence = default_min_confidence;
  // Where the default budget and the choice of packed files are remembered, so that a restart builds the same prompt
  // and the engine's saved state serves it. Without a folder nothing is stored, and no joint is marked as saved.
  std::optional<std::filesystem::path> state_folder;
  Pace pace;

  bool operator==(const Options&) const = default;
};
}  // namespace completion
