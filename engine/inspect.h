// What loading a model would come to, found without loading it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"

namespace engine {
struct Inspection {
  ModelInfo info;
  // Empty if the model is on a GPU.
  std::vector<std::pair<std::string, std::string>> host_plan;
  // For the GPU in use, or else for one of the size that the options name. Empty if there is neither.
  std::vector<std::pair<std::string, std::string>> gpu_plan;
};

// It opens the GPU and checks its kernels, as loading does. Throws support::Error.
[[nodiscard]] Inspection inspect(const EngineOptions& options);
}  // namespace engine
