// Float arithmetic on one row at a time, in the best SIMD that the processor has.
#pragma once

#include <cstddef>

#include "kernels/kernels.h"

namespace kernels::cpu {
// `out` may be `in`.
void rms_norm(float* out, const float* in, Vector gamma, float epsilon);
void scale(float* x, float factor, std::size_t size);
// sum += factor · addend
void add_scaled(float* sum, const float* addend, float factor, std::size_t size);
// out = SiLU(gate) ⊙ x
void silu_times(float* out, const float* gate, const float* x, std::size_t size);
// x ← σ(gate) ⊙ x
void sigmoid_times(float* x, const float* gate, std::size_t size);
// RoPE; `angles` is [cosines ; sines].
void rotate(float* x, Vector angles, RotaryPairs pairs);
// The orthonormal Walsh-Hadamard transform, which is its own inverse, on runs as long as the largest power of two that
// divides `size`.
void hadamard(float* x, std::size_t size);
// The index of the first of the largest values.
[[nodiscard]] std::size_t first_of_the_largest(Vector x);
// Σ e^(x − top), over the terms whose exponent is above `least`. Not a number if a value is not.
[[nodiscard]] double sum_of_exponentials(Vector x, float top, float least);
}  // namespace kernels::cpu
