// Reads and parses a settings file, for those who take assignments from it and those who edit it.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace settings {
// Both throw support::Error, which names the path.
[[nodiscard]] std::string read_settings_text(const std::filesystem::path& path);
[[nodiscard]] toml::table parse_settings_text(std::string_view text, const std::filesystem::path& path);
}  // namespace settings
