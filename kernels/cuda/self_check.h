// Runs each kernel that a model will use on a small input, beside the CPU. Most GPUs have never met this code.
#pragma once

#include "kernels/cuda.h"

namespace kernels::cuda {
// The weights in `usage` must be small, and held by the GPU. Throws DeviceError, which names the first op that
// differs.
void compare_back_ends(Kernels& gpu, Kernels& cpu, const Usage& usage);
}  // namespace kernels::cuda
