// Where engines come from: `models::open_engine`, unless a test gives another.
#pragma once

#include <functional>
#include <memory>

namespace engine {
class Engine;
struct EngineOptions;
}  // namespace engine

namespace host {
using LoadEngine = std::function<std::unique_ptr<engine::Engine>(const engine::EngineOptions& options,
                                                                 const std::function<void(double)>& progress)>;
}  // namespace host
