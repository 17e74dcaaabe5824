// The precisions in which attention keeps its keys and values.
#pragma once

namespace kernels {
// The integer types hold one f16 scale for each 32 values, and rotate each head first to spread its outliers.
// `f32` is for checking the maths against other implementations.
enum class KvType { f32, f16, q8_0, q4_0 };
}  // namespace kernels
