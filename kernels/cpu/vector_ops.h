// Float arithmetic on one row at a time, in the best SIMD that the processor has.
#pragma once

#include <cstddef>

#include "kernels/kernels.h"

namespace kernels::cpu {
[[nodiscard]] const char* float_instruction_set();

// `out` may be `in`.
void rms_norm(float* out, const float* in, Vector gamma, float epsilon);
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
}  // namespace kernels::cpu
