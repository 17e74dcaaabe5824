// Changes one setting in a file, and leaves every other byte as it is.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace settings {
// Sets a key whose value is a string, or removes it. A missing file is created, and an existing one keeps its owner,
// permissions and links. Throws support::Error, and then the file is unchanged.
void write_setting(const std::filesystem::path& file, const std::string& key, const std::optional<std::string>& value);
}  // namespace settings
