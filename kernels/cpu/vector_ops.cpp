#include "kernels/cpu/vector_ops.h"

#include <cmath>

#include "kernels/activation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/vector_ops.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
void rms_norm(float* out, const float* in, Vector gamma, float epsilon) {
  const std::size_t size = gamma.size();
  const float factor = 1 / std::sqrt(sum_of_squares(in, size) / static_cast<float>(size) + epsilon);
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count) store(out + i, load(in + i) * splat(factor) * load(&gamma[i]));
  for (; i < size; ++i) out[i] = in[i] * factor * gamma[i];
}

void scale(float* x, float factor, std::size_t size) {
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count) store(x + i, load(x + i) * splat(factor));
  for (; i < size; ++i) x[i] *= factor;
}

void add_scaled(float* sum, const float* addend, float factor, std::size_t size) {
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count)
    store(sum + i, hn::MulAdd(load(addend + i), splat(factor), load(sum + i)));
  for (; i < size; ++i) sum[i] += addend[i] * factor;
}

void silu_times(float* out, const float* gate, const float* x, std::size_t size) {
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count) store(out + i, silu_of(load(gate + i)) * load(x + i));
  for (; i < size; ++i) out[i] = silu(gate[i]) * x[i];
}

void sigmoid_times(float* x, const float* gate, std::size_t size) {
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count) {
    store(x + i, keeping_nan(load(gate + i), sigmoid_of(load(gate + i))) * load(x + i));
  }
  for (; i < size; ++i) x[i] *= sigmoid(gate[i]);
}

void rotate(float* x, Vector angles, RotaryPairs pairs) {
  const std::size_t half = angles.size() / 2;
  const bool halves = pairs == RotaryPairs::halves;
  std::size_t j = 0;
  for (; j + lane_count <= half; j += lane_count) {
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
      hn::LoadInterleaved2(floats, x + 2 * j, a, b);
      hn::StoreInterleaved2(a * cos - b * sin, a * sin + b * cos, floats, x + 2 * j);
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
  for (std::size_t i = 0; i < size; i += lane_count) {
    Floats values = load(x + i) * factor;
#if HWY_TARGET != HWY_SCALAR
    const hn::RebindToSigned<FloatTag> integers;
    const auto lanes = hn::Iota(integers, 0);
#pragma GCC unroll 4
    for (std::size_t apart = 1; apart < lane_count; apart *= 2) {
      const auto bit = hn::Set(integers, static_cast<int>(apart));
      const Floats partner = hn::TableLookupLanes(values, hn::IndicesFromVec(floats, hn::Xor(lanes, bit)));
      values = partner + hn::IfThenElse(hn::RebindMask(floats, hn::TestBit(lanes, bit)), hn::Neg(values), values);
    }
#endif
    store(x + i, values);
  }
  for (std::size_t apart = lane_count; apart < run; apart *= 2) {
    for (std::size_t i = 0; i < size; i += lane_count) {
      if (i & apart) continue;
      const Floats a = load(x + i);
      const Floats b = load(x + i + apart);
      store(x + i, a + b);
      store(x + i + apart, a - b);
    }
  }
}

std::size_t first_of_the_largest(Vector x) {
  std::size_t best = 0;
  const auto look_at = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) best = x[i] > x[best] ? i : best;
  };
  const std::size_t whole = x.size() - x.size() % lane_count;
  for (std::size_t i = 0; i < whole; i += lane_count) {
    if (!hn::AllFalse(floats, load(&x[i]) > splat(x[best]))) look_at(i, i + lane_count);
  }
  look_at(whole, x.size());
  return best;
}

double sum_of_exponentials(Vector x, float top, float least) {
  double total = 0;
  std::size_t i = 0;
  for (; i + lane_count <= x.size(); i += lane_count) {
    const Floats below = load(&x[i]) - splat(top);
    const auto negligible = below <= splat(least);
    if (hn::AllTrue(floats, negligible)) continue;
    const Floats terms = hn::IfThenZeroElse(negligible, hn::Exp(floats, below));
    total += sum_of(hn::IfThenElse(hn::IsNaN(below), below, terms));
  }
  for (; i < x.size(); ++i) total += x[i] - top <= least ? 0 : std::exp(x[i] - top);
  return total;
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels::cpu {
HWY_EXPORT(rms_norm);
HWY_EXPORT(scale);
HWY_EXPORT(add_scaled);
HWY_EXPORT(silu_times);
HWY_EXPORT(sigmoid_times);
HWY_EXPORT(rotate);
HWY_EXPORT(hadamard);
HWY_EXPORT(first_of_the_largest);
HWY_EXPORT(sum_of_exponentials);

void rms_norm(float* out, const float* in, Vector gamma, float epsilon) {
  HWY_DYNAMIC_DISPATCH(rms_norm)(out, in, gamma, epsilon);
}
void scale(float* x, float factor, std::size_t size) { HWY_DYNAMIC_DISPATCH(scale)(x, factor, size); }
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
std::size_t first_of_the_largest(Vector x) { return HWY_DYNAMIC_DISPATCH(first_of_the_largest)(x); }
double sum_of_exponentials(Vector x, float top, float least) {
  return HWY_DYNAMIC_DISPATCH(sum_of_exponentials)(x, top, least);
}
}  // namespace kernels::cpu
#endif
