// What is particular to LM Studio: its models, and their loading.
#pragma once

#include <optional>
#include <string>

#include "engine/remote/server.h"

namespace engine::remote {
// Chooses a model, and has it loaded. Nothing if the server lacks the routes of LM Studio 0.4. Throws support::Error
// and Json::exception.
[[nodiscard]] std::optional<Server> describe_lm_studio(const Inquiry& inquiry,
                                                       const std::optional<std::string>& wanted);
}  // namespace engine::remote
