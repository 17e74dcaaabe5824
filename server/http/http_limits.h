// What one HTTP client, and all of them together, may ask. docs/reference/limits.md lists the same figures.
#pragma once

#include <chrono>
#include <cstddef>

namespace server::http {
inline constexpr std::size_t max_header_bytes = std::size_t{16} << 10;
inline constexpr std::size_t max_body_bytes = std::size_t{8} << 20;
inline constexpr std::size_t max_connections = 128;
inline constexpr std::size_t max_calls = 32;  // Waiting or running.
inline constexpr std::size_t max_stop_strings = 16;
inline constexpr std::size_t max_stop_bytes = 1024;
inline constexpr std::size_t max_infill_chunks = 1024;
inline constexpr std::size_t max_response_fields = 64;
inline constexpr std::size_t max_checkpoints = 32;  // Each costs a recurrent state.

// For a request's header, for its body, and for the client to take more of a reply.
inline constexpr std::chrono::seconds patience{60};
inline constexpr std::chrono::seconds ping_interval{15};
}  // namespace server::http
