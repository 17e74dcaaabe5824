#include "kernels/cpu/vector_ops.h"

#include <cmath>

#include "kernels/activation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/vector_ops.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
const char* float_instruction_set() { return HWY_TARGET == HWY_AVX2 ? "AVX2" : "portable"; }

void rms_norm(float* out, const float* in, Vector gamma, float epsilon) {
  const std::size_t size = gamma.size();
  const float factor = 1 / std::sqrt(sum_of_squares(in, size) / static_cast<float>(size) + epsilon);
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) store(out + i, load(in + i) * splat(factor) * load(&gamma[i]));
  for (; i < size; ++i) out[i] = in[i] * factor * gamma[i];
}

void add_scaled(float* sum, const float* addend, float factor, std::size_t size) {
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) store(sum + i, hn::MulAdd(load(addend + i), splat(factor), load(sum + i)));
  for (; i < size; ++i) sum[i] += addend[i] * factor;
}

void silu_times(float* out, const float* gate, const float* x, std::size_t size) {
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) store(out + i, silu_of(load(gate + i)) * load(x + i));
  for (; i < size; ++i) out[i] = silu(gate[i]) * x[i];
}

void sigmoid_times(float* x, const float* gate, std::size_t size) {
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) store(x + i, sigmoid_of(load(gate + i)) * load(x + i));
  for (; i < size; ++i) x[i] *= sigmoid(gate[i]);
}

void rotate(float* x, Vector angles, RotaryPairs pairs) {
  const std::size_t half = angles.size() / 2;
  const bool halves = pairs == RotaryPairs::halves;
  std::size_t j = 0;
  for (; j + kLanes <= half; j += kLanes) {
    const Floats cos = load(&angles[j]);
    const Floats sin = load(&angles[half + j]);
    Floats a;
    Floats b;
    if (halves) {
      a = load(x + j);
      b = load(x + half + j);
      store(x + j, a * cos - b * sin);
      store(x + half + j, a * sin + b * cos);
    } else {
      hn::LoadInterleaved2(kFloats, x + 2 * j, a, b);
      hn::StoreInterleaved2(a * cos - b * sin, a * sin + b * cos, kFloats, x + 2 * j);
    }
  }
  for (; j < half; ++j) {
    float& a = x[halves ? j : 2 * j];
    float& b = x[halves ? half + j : 2 * j + 1];
    const float turned = a * angles[j] - b * angles[half + j];
    b = a * angles[half + j] + b * angles[j];
    a = turned;
  }
}

void hadamard(float* x, std::size_t size) {
  const std::size_t run = size & -size;
  const Floats factor = splat(1 / std::sqrt(static_cast<float>(run)));
  // Butterflies within a vector: the upper lane of each pair takes the difference.
  for (std::size_t i = 0; i < size; i += kLanes) {
    Floats values = load(x + i) * factor;
#if HWY_TARGET != HWY_SCALAR
    const hn::RebindToSigned<FloatTag> integers;
    const auto lanes = hn::Iota(integers, 0);
#pragma GCC unroll 3
    for (std::size_t apart = 1; apart < kLanes; apart *= 2) {
      const auto bit = hn::Set(integers, static_cast<int>(apart));
      const Floats partner = hn::TableLookupLanes(values, hn::IndicesFromVec(kFloats, hn::Xor(lanes, bit)));
      values = partner + hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(lanes, bit)), hn::Neg(values), values);
    }
#endif
    store(x + i, values);
  }
  for (std::size_t apart = kLanes; apart < run; apart *= 2) {
    for (std::size_t i = 0; i < size; i += kLanes) {
      if (i & apart) continue;
      const Floats a = load(x + i);
      const Floats b = load(x + i + apart);
      store(x + i, a + b);
      store(x + i + apart, a - b);
    }
  }
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels::cpu {
HWY_EXPORT(float_instruction_set);
HWY_EXPORT(rms_norm);
HWY_EXPORT(add_scaled);
HWY_EXPORT(silu_times);
HWY_EXPORT(sigmoid_times);
HWY_EXPORT(rotate);
HWY_EXPORT(hadamard);

const char* float_instruction_set() { return HWY_DYNAMIC_DISPATCH(float_instruction_set)(); }
void rms_norm(float* out, const float* in, Vector gamma, float epsilon) {
  HWY_DYNAMIC_DISPATCH(rms_norm)(out, in, gamma, epsilon);
}
void add_scaled(float* sum, const float* addend, float factor, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(sum, addend, factor, size);
}
void silu_times(float* out, const float* gate, const float* x, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(silu_times)(out, gate, x, size);
}
void sigmoid_times(float* x, const float* gate, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(sigmoid_times)(x, gate, size);
}
void rotate(float* x, Vector angles, RotaryPairs pairs) { HWY_DYNAMIC_DISPATCH(rotate)(x, angles, pairs); }
void hadamard(float* x, std::size_t size) { HWY_DYNAMIC_DISPATCH(hadamard)(x, size); }
}  // namespace kernels::cpu
#endif
