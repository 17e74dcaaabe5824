// What the user can set about completion.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/workspace_options.h"

namespace completion {
enum class Multiline { automatic, always, never };

// The form of the prompt: where the text that is being typed goes.
enum class Order {
  tail,           // After the middle marker, so that a key only appends.
  psm,            // In the prefix, so that a key recomputes the suffix.
  chat,           // At the start of the assistant's turn, after a user's turn that shows the gap. For instruct models.
  left_to_right,  // With no markers, and nothing of what follows the cursor.
};

// As the setting spells them, in the order of the enumerators.
inline constexpr std::array<std::string_view, 4> order_names{"tail", "psm", "chat", "left_to_right"};

[[nodiscard]] inline std::string_view name_of(Order order) { return order_names.at(static_cast<std::size_t>(order)); }

[[nodiscard]] inline std::optional<Order> order_named(std::string_view name) {
  const auto* const found = std::ranges::find(order_names, name);
  return found == order_names.end() ? std::nullopt : std::optional(static_cast<Order>(found - order_names.begin()));
}

// When background work may run. These are not settings.
struct Pace {
  std::chrono::milliseconds idle_delay{300};  // From the user's last action.
  std::chrono::milliseconds rest_delay{50};   // From word of a resting cursor. Longer than a held key's repeat.
  std::chrono::milliseconds rebuild_interval{120'000};  // The least between two packs, unless text must go.
  std::filesystem::path system_root = "/";              // Where to ask about the battery.
  std::optional<std::size_t> first_frame_tokens;        // Fixes what otherwise follows the machine's speed.

  bool operator==(const Pace&) const = default;
};

inline constexpr double default_min_confidence = 0.55;

struct Options {
  // The size of the whole prompt. By default, what the model, the memory and the machine's speed allow.
  std::optional<std::size_t> context_tokens;
  std::vector<std::string> exclude;                            // Patterns as in .gitignore.
  std::optional<context_builder::LibraryVariables> libraries;  // Without them, no library is read.
  std::size_t max_tokens = 128;
  Multiline multiline = Multiline::automatic;
  std::optional<Order> order;                   // By default, the one that the model is best at.
  std::vector<std::string> disabled_languages;  // As LSP names them.
  std::vector<std::string> disabled_paths;      // Patterns as in .gitignore. Such files may still enter other prompts.
  bool in_comments = true;
  bool next_edits = true;
  // From 0 to 1. An automatic suggestion ends at the latest before its probability falls under this.
  double min_confidence = default_min_confidence;
  // Where the default budget, the order and the choice of packed files are remembered, so that a restart builds the
  // same prompt and the engine's saved state serves it. Without a folder nothing is stored, and no checkpoint is marked
  // as saved.
  std::optional<std::filesystem::path> state_folder;
  Pace pace;

  [[nodiscard]] context_builder::WorkspaceOptions workspace(std::vector<std::filesystem::path> folders) const {
    return {std::move(folders), exclude, libraries};
  }
  bool operator==(const Options&) const = default;
};
}  // namespace completion
