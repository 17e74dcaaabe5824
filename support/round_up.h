// Pads a size to a whole number of steps.
#pragma once

#include <cstddef>

namespace support {
[[nodiscard]] constexpr std::size_t round_up(std::size_t size, std::size_t step) {
  return (size + step - 1) / step * step;
}
}  // namespace support
