// The shared server's model, for a command to use as if it were its own.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "engine/engine.h"
#include "settings/invocation.h"

namespace server {
struct BorrowRequest {
  settings::Invocation invocation;
  bool for_chat = false;
  std::optional<std::filesystem::path> model;  // If the settings name one.
};

// Waits for the model to load. Null if no server runs, or its model does not suit. Throws std::runtime_error during a
// pause. The engine cannot score.
[[nodiscard]] std::unique_ptr<engine::Engine> borrow_engine(const BorrowRequest& wish);
}  // namespace server
