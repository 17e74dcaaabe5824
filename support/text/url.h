// Paths as they are written in a URL.
#pragma once

#include <string>
#include <string_view>

namespace support {
// Percent-encodes all but letters, digits and `/-._~`.
[[nodiscard]] std::string escape_url_path(std::string_view path);
}  // namespace support
