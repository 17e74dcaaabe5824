// How much a buffer takes when it has to grow.
#pragma once

#include <bit>
#include <cstddef>

namespace kernels {
// Small buffers live in the heap, where each one that is outgrown leaves a hole, so they grow by doubling. Large ones
// take just what is asked, which is what the plans of memory count.
[[nodiscard]] constexpr std::size_t room_for(std::size_t bytes) {
  return bytes < std::size_t{1} << 20 ? std::bit_ceil(bytes) : bytes;
}
}  // namespace kernels
