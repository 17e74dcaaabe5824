// Fetches a model from the hub into our own folder.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>

#include "models/hub/progress.h"
#include "models/source.h"

namespace models {
inline constexpr std::size_t most_bytes_without_asking = 2'000'000'000;

struct PullCallbacks {
  // Called before any weights are fetched, if there are over `most_bytes_without_asking` of them. Throws to refuse.
  std::function<void(std::size_t bytes)> require_consent;
  std::function<void()> on_wait;  // Another process is pulling from the same repository.
  OnProgress on_progress;
  OnNotice on_notice;  // The pull waits for a rate limit, or leaves something out.
};

// Files that our folder has are checked, and fetched again if they differ from the hub's. A repository with
// safetensors but no such GGUF is converted to Q8_0. Returns what `find_stored` gives for the source from now on.
// Throws support::Error.
std::filesystem::path pull(const Source& source, const PullCallbacks& callbacks);

// Fetches the MTP layer for a model that lacks it, wherever that model lies. Returns what `sidecar_to_load` gives for
// it from now on. Throws support::Error.
std::filesystem::path pull_sidecar(const std::filesystem::path& model, const PullCallbacks& callbacks);
}  // namespace models
