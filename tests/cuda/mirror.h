// The CUDA back end behind host memory, so that the op suite can run on it.
#pragma once

#include <memory>

#include "kernels/cuda.h"

namespace kernels::test {
[[nodiscard]] std::unique_ptr<cuda::BackEnd> open_small_gpu(std::size_t transfer_bytes = 1 << 16);
// Each op uploads what it is given, and downloads what it wrote.
[[nodiscard]] std::shared_ptr<Kernels> make_mirrored_gpu();
// Only the weights that the GPU was told to hold are held.
[[nodiscard]] std::shared_ptr<Kernels> mirror_of(std::shared_ptr<cuda::BackEnd> gpu);
}  // namespace kernels::test
