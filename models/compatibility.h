// What a GGUF file is and whether the engine can run it, going by its header alone.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "engine/gguf/gguf.h"

namespace models {
struct Compatibility {
  // `sidecar` is a file with that layer and no other.
  enum class Mtp { not_of_this_architecture, built_in, missing, sidecar };

  std::optional<std::string> problem;  // Why it cannot be the model.
  std::string title;                   // What it calls itself.
  std::string architecture;
  Mtp mtp = Mtp::not_of_this_architecture;
  std::string shape;  // Equal for a model and its sidecar.
};

// Any shard's path stands for the whole model.
[[nodiscard]] Compatibility check_compatibility(const std::filesystem::path& path);
// From the header of each shard.
[[nodiscard]] Compatibility check_compatibility(std::span<const engine::GgufPrefix> shards);
}  // namespace models
