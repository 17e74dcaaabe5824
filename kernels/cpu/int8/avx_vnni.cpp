// The int8 product on AVX-VNNI, which Intel's laptops have had since Alder Lake.
#include "kernels/cpu/int8/prelude.h"

#if HWY_ARCH_X86_64
HWY_PUSH_ATTRIBUTES("avx2,fma,f16c,avxvnni")
#include "kernels/cpu/int8/lanes_256.h"

namespace kernels::cpu {
namespace {
constexpr bool codes_are_signed = false;

HWY_INLINE Lanes add_products(Lanes sum, Lanes codes, Lanes inputs) {
  return as<Lanes>(_mm256_dpbusd_avx_epi32(raw(sum), raw(codes), raw(inputs)));
}
}  // namespace
}  // namespace kernels::cpu

// These build on each other.
// clang-format off
#include "kernels/cpu/int8/wide_dot.h"
#include "kernels/cpu/int8/grid_gather.h"
#include "kernels/cpu/int8/table.h"
// clang-format on
HWY_POP_ATTRIBUTES

const kernels::cpu::Int8Kernels kernels::cpu::avx_vnni_kernels = kernel_table;
#endif
