// The URL of a remote engine, which may hold a password.
#pragma once

#include <string>
#include <string_view>

namespace engine::remote {
// `http[s]://[user:password@]host[:port][/path]`, with no query.
[[nodiscard]] bool is_server_url(std::string_view url);

// The rest take a URL that passed.
[[nodiscard]] std::string without_credentials(std::string_view url);
// Less a final `/v1`, which other clients have people write.
[[nodiscard]] std::string server_root(std::string_view url);
[[nodiscard]] bool is_loopback(std::string_view url);
}  // namespace engine::remote
