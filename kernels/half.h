// IEEE half precision, one value at a time. Hot loops convert whole vectors instead.
#pragma once

#include <bit>
#include <cstdint>

namespace kernels {
[[nodiscard]] inline float from_half(std::uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }
[[nodiscard]] inline std::uint16_t to_half(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}
}  // namespace kernels
