// Matrix products in floats: for F32, F16 and BF16 weights, and for any type that has no int8 path on this processor.
#pragma once

#include <span>

#include "kernels/tensors.h"

namespace kernels::cpu {
// With three input rows, the twelve sums and the operands fill AVX2's registers.
inline constexpr std::size_t float_outputs_at_once = 4;

// Each output sums every eighth (in general, every lane's) product in order, then adds the lanes.
void float_product(Rows out, const Matrix& weights, std::span<const float* const> in);
}  // namespace kernels::cpu
