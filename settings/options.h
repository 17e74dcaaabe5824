// Turns loaded settings into what the other folders take, alike for the server and the commands.
#pragma once

#include "context_builder/workspace_options.h"
#include "engine/engine.h"
#include "settings/settings.h"

namespace completion {
struct ChatOptions;
struct CheckOptions;
struct Options;
}  // namespace completion

namespace settings {
// Finds the model on this machine, unless a server runs it, and fetches nothing. Throws support::Error if it is
// missing.
[[nodiscard]] engine::EngineOptions engine_options(const Settings& settings);
// Likewise, for refactors and questions.
[[nodiscard]] engine::EngineOptions chat_engine_options(const Settings& settings);
// For `next_edit.model`, which always runs on this machine.
[[nodiscard]] engine::EngineOptions next_edit_engine_options(const Settings& settings);
// Whether they name a model or a server for chat.
[[nodiscard]] bool has_own_chat_engine(const Settings& settings);
// If they name none, the instruct model on this machine that chats in the place of a base model.
[[nodiscard]] std::optional<std::filesystem::path> automatic_chat_model(const Settings& settings);

[[nodiscard]] context_builder::WorkspaceOptions workspace_options(const Settings& settings,
                                                                  std::vector<std::filesystem::path> folders);
[[nodiscard]] completion::Options completion_options(const Settings& settings);
[[nodiscard]] completion::ChatOptions chat_options(const Settings& settings);
[[nodiscard]] completion::CheckOptions check_options(const Settings& settings);

// For spdlog's default logger.
void apply_log_level(const Settings& settings);
}  // namespace settings
