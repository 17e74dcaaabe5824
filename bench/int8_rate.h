// How many byte multiply-adds a second the processor does on registers alone, which bounds prefill.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/thread_pool.h"
#include "support/stopwatch.h"

namespace bench {
// Twelve independent sums hide the latency. They are in assembly, so that the compiler can neither drop nor merge them.
#define TWELVE_TIMES(instructions) asm volatile(".irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" instructions "\n.endr" ::: SUMS)

// Runs twelve vector products with the instructions that the int8 kernels use, and gives their multiply-adds.
[[gnu::always_inline]] inline std::size_t multiply_registers([[maybe_unused]] kernels::cpu::InstructionSet set) {
  using enum kernels::cpu::InstructionSet;
#ifdef __x86_64__
#define SUMS "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12"
  if (set == avx2) TWELVE_TIMES("vpmaddubsw %%ymm14, %%ymm15, %%ymm12\nvpaddw %%ymm12, %%ymm\\sum, %%ymm\\sum");
  if (set == avx512) TWELVE_TIMES("vpmaddubsw %%zmm14, %%zmm15, %%zmm12\nvpaddw %%zmm12, %%zmm\\sum, %%zmm\\sum");
  if (set == avx_vnni) TWELVE_TIMES("%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\sum");
  if (set == avx512_vnni) TWELVE_TIMES("vpdpbusd %%zmm14, %%zmm15, %%zmm\\sum");
  return set == avx512 || set == avx512_vnni ? 12 * 64 : 12 * 32;
#else
#define SUMS "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11"
  TWELVE_TIMES(".arch armv8.2-a+dotprod\nsdot v\\sum\\().4s, v14.16b, v15.16b");
  return 12 * 16;
#endif
}
#undef SUMS
#undef TWELVE_TIMES

// The best of five passes. 0 where products have no int8 path.
inline double measure_int8_rate(std::size_t threads) {
  constexpr std::size_t pieces_for_each_thread = 16;
  constexpr std::size_t piece_multiply_adds = 500'000'000;
  const kernels::cpu::InstructionSet set = kernels::cpu::instruction_set();
  if (set == kernels::cpu::InstructionSet::portable) return 0;
  kernels::cpu::ThreadPool pool(threads);
  double best = 0;
  for (int pass = 0; pass < 5; ++pass) {
    std::atomic<std::size_t> done = 0;
    const auto run_piece = [&done, set](std::size_t) {
      std::size_t count = 0;
      while (count < piece_multiply_adds) count += multiply_registers(set);
      done += count;
    };
    const double seconds = support::seconds_taken([&] { pool.run(threads * pieces_for_each_thread, run_piece); });
    best = std::max(best, static_cast<double>(done) / seconds);
  }
  return best;
}
}  // namespace bench
