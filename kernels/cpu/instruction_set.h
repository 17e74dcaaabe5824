// Which of the processor's vector instructions the CPU back end uses. The choice holds for the whole process.
#pragma once

#include <span>
#include <string_view>

namespace kernels::cpu {
// `avx512` is Skylake's. `avx512_vnni` is that of Ice Lake, Zen 4 and later, which also has VBMI, BITALG and GFNI.
// `neon` includes the dot product.
enum class InstructionSet { portable, avx2, avx_vnni, avx512, avx512_vnni, neon };

[[nodiscard]] std::string_view name_of(InstructionSet set);
// Those that this processor has, the best last.
[[nodiscard]] std::span<const InstructionSet> usable_instruction_sets();

// At first the best, or the one that $FORETYPE_INSTRUCTION_SET names. Throws support::Error if that is not usable.
[[nodiscard]] InstructionSet instruction_set();
// Only while no back end exists.
void use_instruction_set(InstructionSet set);
}  // namespace kernels::cpu
