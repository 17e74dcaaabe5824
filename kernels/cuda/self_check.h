// Runs each kernel that a model will use on a small input, beside the CPU. Most cards have never met this code.
#pragma once

#include "kernels/cuda.h"

namespace kernels::cuda {
// The weights in `usage` must be small, and held by the card. Throws DeviceError, which names the first op that
// differs.
void compare_back_ends(Kernels& card, Kernels& cpu, const Usage& usage);
}  // namespace kernels::cuda
