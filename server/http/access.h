// Who may call: keeps out the network, and the web pages that the user happens to have open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/message.h"

namespace server::http {
struct Address {
  std::string host;  // Without brackets.
  std::uint16_t port = 0;
};

// `HOST:PORT`, `[IPV6]:PORT`, or a port alone, on loopback. Throws support::Error.
[[nodiscard]] Address parse_address(std::string_view text);

struct Access {
  // CORS headers, if the request is from a page that may call.
  [[nodiscard]] Headers headers_for(const Request& request) const;
  // Throws ApiError.
  void check(const Request& request) const;

  std::string own_host;  // As the user named it.
  std::optional<std::string> key;
  std::vector<std::string> origins;
};
}  // namespace server::http
