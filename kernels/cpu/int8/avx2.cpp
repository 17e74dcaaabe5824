// The int8 product on AVX2.
#include "kernels/cpu/int8/prelude.h"

#if HWY_ARCH_X86_64
HWY_PUSH_ATTRIBUTES("avx2,fma,f16c")
#include "kernels/cpu/int8/lanes_256.h"

namespace kernels::cpu {
namespace {
HWY_INLINE Lanes multiply_bytes(Lanes codes, Lanes inputs) {
  return as<Lanes>(_mm256_maddubs_epi16(raw(codes), raw(inputs)));
}
HWY_INLINE Lanes multiply_words(Lanes a, Lanes b) { return as<Lanes>(_mm256_madd_epi16(raw(a), raw(b))); }
}  // namespace
}  // namespace kernels::cpu

// These build on each other.
// clang-format off
#include "kernels/cpu/int8/narrow_rounding.h"
#include "kernels/cpu/int8/grid_gather.h"
#include "kernels/cpu/int8/table.h"
// clang-format on
HWY_POP_ATTRIBUTES

const kernels::cpu::Int8Kernels kernels::cpu::avx2_kernels = kernel_table;
#endif
