#include "kernels/cpu/int8/product.h"

#include <hwy/base.h>

#include "kernels/cpu/instruction_set.h"

namespace kernels::cpu {
const Int8Kernels* find_int8_kernels() {
  switch (instruction_set()) {
#if HWY_ARCH_X86_64
    case InstructionSet::avx2:
      return &avx2_kernels;
    case InstructionSet::avx_vnni:
      return &avx_vnni_kernels;
    case InstructionSet::avx512:
      return &avx512_kernels;
    case InstructionSet::avx512_vnni:
      return &avx512_vnni_kernels;
#elif HWY_ARCH_ARM_A64
    case InstructionSet::neon:
      return &neon_kernels;
#endif
    default:
      return nullptr;
  }
}
}  // namespace kernels::cpu
