#include "support/text/url.h"

#include <fmt/core.h>

#include <cctype>

namespace support {
std::string escape_url_path(std::string_view path) {
  std::string escaped;
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return escaped;
}
}  // namespace support
