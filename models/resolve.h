// Turns the `model` setting into a file on this machine. Never touches the network.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "models/source.h"
#include "support/os/environment.h"

namespace models {
// What a catalogue name or `hf:owner/repo[:quant]` stands for; nothing for any other text. Throws support::Error.
[[nodiscard]] std::optional<Source> source_named(const std::string& name);

// For text that names no model: the catalogue name or `hf:` name that it may have been meant as.
[[nodiscard]] std::optional<std::string> likely_model_name(const std::string& text);

// The setting is a GGUF path, a catalogue name or `hf:owner/repo[:quant]`. Nothing, or an empty string, stands for the
// best stored model for this hardware. Throws support::Error, whose hint names the `foretype pull` command to run.
[[nodiscard]] std::filesystem::path resolve_model(const std::optional<std::string>& setting,
                                                  const support::Environment& environment = {});
}  // namespace models
