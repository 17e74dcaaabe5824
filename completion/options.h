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
};

// When background work may run. These are not settings.
struct Pace {
  std::chrono::milliseconds idle_delay{300};            // From the user's last action.
  std::chrono::milliseconds rebuild_interval{120'000};  // The least between two packs, unless text must go.
  std::filesystem::path system_root = "/";              // Where to ask about the battery.

  bool operator==(const Pace&) const = default;
};

struct Options {
  // The size of the whole prompt. By default, what the model, the memory and the machine's speed allow.
  std::optional<std::size_t> context_tokens;
  std::vector<std::string> exclude;  // Patterns as in .gitignore.
  std::size_t max_tokens = 128;
  Multiline multiline = Multiline::automatic;
  Order order = Order::tail;
  // Where the default budget and the choice of packed files are remembered, so that a restart builds the same prompt
  // and the engine's saved state serves it. Without a folder nothing is stored, and no joint is marked as saved.
  std::optional<std::filesystem::path> state_folder;
  Pace pace;

  bool operator==(const Options&) const = default;
};
}  // namespace completion
