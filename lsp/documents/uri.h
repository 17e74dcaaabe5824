// Between URIs and paths.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace lsp {
// Undoes percent-encoding, once. A `%` that starts no escape stands for itself.
[[nodiscard]] std::string percent_decoded(std::string_view text);

// The path of a `file:` URI on this machine; nothing for other schemes, such as `untitled:`.
[[nodiscard]] std::optional<std::filesystem::path> file_path(std::string_view uri);
[[nodiscard]] std::string file_uri(const std::filesystem::path& absolute_path);
}  // namespace lsp
