// Vector helpers for the files that Highway compiles once for each instruction set.
#if defined(KERNELS_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_CPU_SIMD_INL_H
#undef KERNELS_CPU_SIMD_INL_H
#else
#define KERNELS_CPU_SIMD_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstddef>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<FloatTag>;
inline constexpr FloatTag floats;
inline constexpr std::size_t lane_count = hn::MaxLanes(FloatTag());

HWY_INLINE Floats load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(float* to, Floats values) { hn::StoreU(values, floats, to); }
HWY_INLINE Floats splat(float value) { return hn::Set(floats, value); }
HWY_INLINE float sum_of(Floats values) { return hn::GetLane(hn::SumOfLanes(floats, values)); }

// `Stored` is Highway's float16_t or bfloat16_t.
template <class Stored>
HWY_INLINE Floats load_widened(const void* from) {
  const Floats values =
      hn::PromoteTo(floats, hn::LoadU(hn::Rebind<Stored, FloatTag>(), static_cast<const Stored*>(from)));
  // Without the processor's own conversion, Highway reads an f16 that is not finite as a large number.
  if constexpr (HWY_TARGET == HWY_STATIC_TARGET && std::is_same_v<Stored, hwy::float16_t>)
    return hn::IfThenElse(hn::Abs(values) > splat(65504), hn::NaN(floats), values);
  return values;
}

// `result`, but NaN where `source` is.
HWY_INLINE Floats keeping_nan(Floats source, Floats result) { return hn::MulAdd(source, splat(0), result); }

HWY_INLINE Floats sigmoid_of(Floats x) {
  const Floats bounded = hn::Max(x, splat(-80));
  return hn::Div(splat(1), hn::Add(splat(1), hn::Exp(floats, hn::Neg(bounded))));
}
HWY_INLINE Floats silu_of(Floats x) { return hn::Mul(x, sigmoid_of(x)); }

HWY_INLINE float sum_of_squares(const float* x, std::size_t size) {
  Floats sum = splat(0);
  std::size_t i = 0;
  for (; i + lane_count <= size; i += lane_count) sum = hn::MulAdd(load(x + i), load(x + i), sum);
  float total = sum_of(sum);
  for (; i < size; ++i) total += x[i] * x[i];
  return total;
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
