// How fast this machine's memory can be read, which is what limits decoding.
#pragma once

#include <cstddef>

namespace kernels::cpu {
// Bytes a second: the best of a few passes over a buffer larger than any cache, with eight streams a thread.
[[nodiscard]] double measure_read_bandwidth(std::size_t threads);
}  // namespace kernels::cpu
