// The int8 product on AVX-512 with VNNI and the byte instructions that came with Ice Lake and Zen 4.
#include "kernels/cpu/int8/prelude.h"

#if HWY_ARCH_X86_64
HWY_PUSH_ATTRIBUTES("avx2,fma,f16c,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni,avx512vbmi,avx512bitalg,gfni")
#define FORETYPE_HAS_GFNI
#include "kernels/cpu/int8/lanes_512.h"

namespace kernels::cpu {
namespace {
constexpr bool codes_are_signed = false;

HWY_INLINE Lanes add_products(Lanes sum, Lanes codes, Lanes inputs) {
  return as<Lanes>(_mm512_dpbusd_epi32(raw(sum), raw(codes), raw(inputs)));
}
}  // namespace
}  // namespace kernels::cpu

// These build on each other.
// clang-format off
#include "kernels/cpu/int8/wide_dot.h"
#include "kernels/cpu/int8/grid_bytes.h"
#include "kernels/cpu/int8/table.h"
// clang-format on
HWY_POP_ATTRIBUTES

const kernels::cpu::Int8Kernels kernels::cpu::avx512_vnni_kernels = kernel_table;
#endif
