// The int8 product on Arm's NEON with the dot-product extension.
#include "kernels/cpu/int8/prelude.h"

#if HWY_ARCH_ARM_A64
HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#include "kernels/cpu/int8/lanes_neon.h"

namespace kernels::cpu {
namespace {
constexpr bool codes_are_signed = true;

HWY_INLINE Lanes add_products(Lanes sum, Lanes codes, Lanes inputs) {
  return as<Lanes>(vdotq_s32(as<int32x4_t>(sum), as<int8x16_t>(codes), as<int8x16_t>(inputs)));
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

const kernels::cpu::Int8Kernels kernels::cpu::neon_kernels = kernel_table;
#endif
