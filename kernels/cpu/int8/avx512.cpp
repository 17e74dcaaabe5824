// The int8 product on the AVX-512 of Skylake and Cascade Lake.
#include "kernels/cpu/int8/prelude.h"

#if HWY_ARCH_X86_64
HWY_PUSH_ATTRIBUTES("avx2,fma,f16c,avx512f,avx512vl,avx512dq,avx512bw")
#include "kernels/cpu/int8/lanes_512.h"

namespace kernels::cpu {
namespace {
HWY_INLINE Lanes multiply_bytes(Lanes codes, Lanes inputs) {
  return as<Lanes>(_mm512_maddubs_epi16(raw(codes), raw(inputs)));
}
HWY_INLINE Lanes multiply_words(Lanes a, Lanes b) { return as<Lanes>(_mm512_madd_epi16(raw(a), raw(b))); }
}  // namespace
}  // namespace kernels::cpu

// These build on each other.
// clang-format off
#include "kernels/cpu/int8/narrow_rounding.h"
#include "kernels/cpu/int8/grid_words.h"
#include "kernels/cpu/int8/table.h"
// clang-format on
HWY_POP_ATTRIBUTES

const kernels::cpu::Int8Kernels kernels::cpu::avx512_kernels = kernel_table;
#endif
