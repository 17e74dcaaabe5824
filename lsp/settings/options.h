// Turns loaded settings into what the other folders take, alike for the server and the commands.
#pragma once

#include "engine/engine.h"
#include "lsp/settings/settings.h"

namespace completion {
struct Options;
}

namespace lsp {
// Finds the model on this machine and fetches nothing. Throws support::Error if it or the device is missing.
[[nodiscard]] engine::EngineOptions engine_options(const Settings& settings);

[[nodiscard]] completion::Options completion_options(const Settings& settings);

// For spdlog's default logger.
void apply_log_level(const Settings& settings);
}  // namespace lsp
