#include "kernels/cpu/float_product.h"

#include <algorithm>

#include "kernels/cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/float_product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
namespace {
constexpr std::size_t outputs_at_once = float_outputs_at_once;

template <class Stored>
std::size_t widen(float* out, const std::byte* row, std::size_t size) {
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count) store(out + i, load_widened<Stored>(row + 2 * i));
  return i;
}

const float* row_as_floats(float* buffer, const Matrix& weights, std::size_t output) {
  const std::byte* row = weights.row(output);
  if (weights.type == WeightType::f32) return reinterpret_cast<const float*>(row);
  std::size_t done = 0;
  if (weights.type == WeightType::f16) done = widen<hwy::float16_t>(buffer, row, weights.inputs);
  if (weights.type == WeightType::bf16) done = widen<hwy::bfloat16_t>(buffer, row, weights.inputs);
  decode({buffer + done, weights.inputs - done}, weights.type, row + 2 * done);
  return buffer;
}

template <std::size_t InputCount>
void tile(Rows out, const float* const* weights, const float* const* in, std::size_t size) {
  Floats sums[InputCount][outputs_at_once];
#pragma GCC unroll 12
  for (std::size_t n = 0; n < InputCount * outputs_at_once; ++n)
    sums[n / outputs_at_once][n % outputs_at_once] = splat(0);
  const std::size_t whole = size - size % lane_count;
  for (std::size_t i = 0; i < whole; i += lane_count) {
#pragma GCC unroll 4
    for (std::size_t o = 0; o < outputs_at_once; ++o) {
      const Floats w = load(weights[o] + i);
#pragma GCC unroll 3
      for (std::size_t r = 0; r < InputCount; ++r) sums[r][o] = hn::MulAdd(w, load(in[r] + i), sums[r][o]);
    }
  }
#pragma GCC unroll 12
  for (std::size_t n = 0; n < InputCount * outputs_at_once; ++n) {
    const std::size_t r = n / outputs_at_once;
    const std::size_t o = n % outputs_at_once;
    float sum = sum_of(sums[r][o]);
    for (std::size_t i = whole; i < size; ++i) sum += weights[o][i] * in[r][i];
    if (o < out.width) out[r][o] = sum;
  }
}
}  // namespace

void float_product(Rows out, const Matrix& weights, std::span<const float* const> in) {
  thread_local Scratch<float> scratch;
  float* decoded = scratch.reserve(outputs_at_once * weights.inputs);
  for (std::size_t first = 0; first < weights.outputs; first += outputs_at_once) {
    const Rows part = out.columns(first, std::min(outputs_at_once, weights.outputs - first));
    const float* rows[outputs_at_once];
    for (std::size_t o = 0; o < outputs_at_once; ++o) {
      rows[o] = o < part.width ? row_as_floats(decoded + o * weights.inputs, weights, first + o) : rows[0];
    }
    std::size_t r = 0;
    for (; r + 3 <= in.size(); r += 3) tile<3>(part.slice(r, 3), rows, &in[r], weights.inputs);
    for (; r < in.size(); ++r) tile<1>(part.slice(r, 1), rows, &in[r], weights.inputs);
  }
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels::cpu {
HWY_EXPORT(float_product);
void float_product(Rows out, const Matrix& weights, std::span<const float* const> in) {
  HWY_DYNAMIC_DISPATCH(float_product)(out, weights, in);
}
}  // namespace kernels::cpu
#endif
