// IEEE half precision, one value at a time. Hot loops convert whole vectors instead.
#pragma once

#include <bit>
#include <cstdint>

namespace kernels {
// Before version 13, GCC has no _Float16 in C++ on Arm.
#ifdef __aarch64__
using Half = __fp16;
#else
using Half = _Float16;
#endif

[[nodiscard]] inline float from_half(std::uint16_t bits) { return static_cast<float>(std::bit_cast<Half>(bits)); }
[[nodiscard]] inline std::uint16_t to_half(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<Half>(value));
}
}  // namespace kernels
