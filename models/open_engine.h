// Gives the engine that some options name, whether it runs on this machine or on a server.
#pragma once

#include "engine/engine.h"

namespace models {
// As `engine::load_engine`.
[[nodiscard]] std::unique_ptr<engine::Engine> open_engine(const engine::EngineOptions& options,
                                                          const std::function<void(double)>& progress = {});
}  // namespace models
