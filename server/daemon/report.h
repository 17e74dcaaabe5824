// What the shared server holds and does, as JSON. docs/reference/commands.md describes it, under `status`.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "host/model_host.h"
#include "lsp/window_summary.h"

namespace server {
// Has "paused", "models", "workspaces" and "work". It counts as no use of a model.
[[nodiscard]] nlohmann::json report_of(const host::ModelHost& host, std::span<const lsp::WindowSummary> windows);

// Those that name a model, each with its origin.
[[nodiscard]] nlohmann::json model_settings_json(std::span<const settings::SettingInForce> settings);
}  // namespace server
