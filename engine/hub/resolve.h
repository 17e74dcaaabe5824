// Turns the `model` setting into a file on this machine. Never touches the network.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace engine::hub {
// The setting is a GGUF path, a catalogue name or `hf:owner/repo[:quant]`. Nothing, or an empty string, stands for the
// best fetched model for this hardware. Throws support::Error, whose mend names the `foretype pull` command to run.
[[nodiscard]] std::filesystem::path resolve_model(const std::optional<std::string>& setting);
}  // namespace engine::hub
