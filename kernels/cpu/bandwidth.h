// How fast memory can be read, which bounds the CPU's decoding speed.
#pragma once

#include <atomic>
#include <cstddef>

namespace kernels::cpu {
// Bytes a second: the best of a few passes over a buffer larger than any cache, with eight streams a thread.
[[nodiscard]] double measure_read_bandwidth(std::size_t threads);

// Of the routed experts that this process has run, each once for a batch. A benchmark's limit rests on it.
inline std::atomic<std::size_t> expert_bytes_read = 0;
}  // namespace kernels::cpu
