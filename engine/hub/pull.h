// Fetches a model from the hub into the store.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "engine/hub/progress.h"

namespace engine::hub {
inline constexpr std::size_t most_bytes_without_asking = 2'000'000'000;

struct PullCallbacks {
  // Called before any weights are fetched, if there are over `most_bytes_without_asking` of them. Throws to refuse.
  std::function<void(std::size_t bytes)> require_consent;
  std::function<void()> on_wait;  // Another process is pulling from the same repository.
  OnProgress on_progress;
};

// `name` is a catalogue name or `hf:owner/repo[:quant]`. Files that are already here are checked, and fetched again
// if they differ from the hub's. A repository with safetensors but no such GGUF is converted to Q8_0.
// Returns what `resolve_model` gives for the name from now on. Throws support::Error.
std::filesystem::path pull(const std::string& name, const PullCallbacks& callbacks);
}  // namespace engine::hub
