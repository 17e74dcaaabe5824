// Tells the user what a shortage of memory has taken from their settings, alike for the server and the commands.
#pragma once

#include <string>
#include <vector>

#include "settings/settings.h"

namespace engine {
struct ModelInfo;
}

namespace settings {
// What a model is used for, and so which setting sizes its prompts.
enum class Use { completion, chat, both };

// Each says what has shrunk from what to what, why, and the hint. Empty if the settings get all that they ask for.
[[nodiscard]] std::vector<std::string> shortfalls(const engine::ModelInfo& model, const Settings& settings, Use use);
}  // namespace settings
