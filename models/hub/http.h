// One HTTP GET through libcurl.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace models {
struct HttpRequest {
  std::string url;
  std::optional<std::string> token;  // Not sent on where a redirect changes the host, the port or the scheme.
  std::size_t from_byte = 0;
  // Gets the body of a successful answer. `offset` is where the bytes belong: it starts again from 0 if the server
  // ignores `from_byte`. What it throws ends the transfer and is thrown on.
  std::function<void(std::size_t offset, std::string_view bytes)> on_bytes;
};

struct HttpResult {
  std::optional<long> error_status;    // 400 or more.
  std::optional<std::string> failure;  // Why there was no answer, or no whole one.
  std::string link;                    // The Link header.
  // With an error status: how long the RateLimit or the Retry-After header says to wait. Zero if neither does.
  std::chrono::seconds retry_after{};
};

// Follows redirects, and honours SSL_CERT_FILE and the usual proxy variables.
[[nodiscard]] HttpResult http_get(const HttpRequest& request);
}  // namespace models
