#include "kernels/cpu/instruction_set.h"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <array>
#include <vector>

#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/system.h"

#if HWY_ARCH_X86_64
#include <cpuid.h>
#endif

namespace kernels::cpu {
namespace {
std::vector<InstructionSet> detect_instruction_sets() {
  std::vector sets{InstructionSet::portable};
#if HWY_ARCH_X86_64
  const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX2) == 0) return sets;
  sets.push_back(InstructionSet::avx2);
  unsigned features = 0;
  unsigned unused = 0;
  __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
  if (features & bit_AVXVNNI) sets.push_back(InstructionSet::avx_vnni);
  if ((targets & HWY_AVX3) == 0) return sets;
  sets.push_back(InstructionSet::avx512);
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("gfni"))
    sets.push_back(InstructionSet::avx512_vnni);
#elif HWY_ARCH_ARM_A64
  if (support::has_arm_dot_product()) sets.push_back(InstructionSet::neon);
#endif
  return sets;
}

InstructionSet wanted_instruction_set() {
  const std::optional<std::string> wanted = support::environment_variable("FORETYPE_INSTRUCTION_SET");
  if (!wanted) return usable_instruction_sets().back();
  std::string names;
  for (const InstructionSet set : usable_instruction_sets()) {
    if (name_of(set) == wanted) return set;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name_of(set));
  }
  throw support::Error(fmt::format("FORETYPE_INSTRUCTION_SET is `{}`, which this processor cannot run", *wanted),
                       "unset it, or choose one of " + names);
}

// Highway dispatches the float ops.
InstructionSet matched_by_float_ops(InstructionSet set) {
  std::int64_t allowed = HWY_STATIC_TARGET;
  if (set == InstructionSet::avx2 || set == InstructionSet::avx_vnni) allowed |= HWY_AVX2;
  if (set == InstructionSet::avx512 || set == InstructionSet::avx512_vnni) allowed |= HWY_AVX3;
  hwy::DisableTargets(~allowed);
  // Now, on one thread: while Highway chooses, other threads see the disabled targets too, which give other bits.
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  return set;
}

InstructionSet& chosen_instruction_set() {
  static InstructionSet set = matched_by_float_ops(wanted_instruction_set());
  return set;
}
}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array set_names{"portable", "AVX2", "AVX-VNNI", "AVX-512", "AVX-512-VNNI", "NEON"};
  return set_names[static_cast<std::size_t>(set)];
}

std::span<const InstructionSet> usable_instruction_sets() {
  static const std::vector sets = detect_instruction_sets();
  return sets;
}

InstructionSet instruction_set() { return chosen_instruction_set(); }

void use_instruction_set(InstructionSet set) {
  InstructionSet& chosen = chosen_instruction_set();
  chosen = matched_by_float_ops(set);
}
}  // namespace kernels::cpu
