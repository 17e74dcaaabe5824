// Whether a JSON, YAML or TOML text still parses after a change.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace context_builder {
// The format's name and the parser's complaint about `after`, if `before` parsed. A template that never parsed, or a
// file of another format, gives nothing. JSON may have comments and trailing commas only if `before` had, or its name
// allows them.
[[nodiscard]] std::optional<std::string> new_data_error(const std::filesystem::path& file, std::string_view before,
                                                        std::string_view after);
}  // namespace context_builder
