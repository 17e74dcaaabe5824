// Sizes for people to read.
#pragma once

#include <cstddef>
#include <string>

namespace support {
// In powers of 1000, as download pages count: "22.7 GB", "531 MB", "12 kB", "861 B".
[[nodiscard]] std::string byte_size(std::size_t bytes);
}  // namespace support
