// Where engines come from: `engine::load_engine`, unless a test gives another.
#pragma once

#include <functional>
#include <memory>

namespace engine {
class Engine;
struct EngineOptions;
}  // namespace engine

namespace lsp {
using LoadEngine = std::function<std::unique_ptr<engine::Engine>(const engine::EngineOptions& options,
                                                                 const std::function<void(double)>& progress)>;
}  // namespace lsp
