// The thin process that an editor starts. It holds no model, and carries the editor's messages to the shared server.
#pragma once

#include <string>
#include <vector>

namespace server {
// As `serve_standalone`.
[[nodiscard]] bool serve_as_front(const std::vector<std::string>& flags);
}  // namespace server
