// How many multiply-adds a second the int8 product's instructions do on registers alone, which bounds prefill. Without
// VNNI, sums of 16 bits must be widened: once for 32 weights of up to 6 bits, and four times for whole bytes.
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

// One group of 32 weights for each lane, with its scales, as in narrow_dot.h. `v` is the registers' name.
#define PRODUCT(v, to) "vpmaddubsw %%" v "15, %%" v "15, %%" v to "\n"
#define ADD_PRODUCT(v, to) PRODUCT(v, "12") "vpaddw %%" v "12, %%" v to ", %%" v to "\n"
#define RUN(v, to, more) \
  PRODUCT(v, to) ".rept " more "\n" ADD_PRODUCT(v, to) ".endr\nvpmaddwd %%" v "15, %%" v to ", %%" v to "\n"
#define SCALE(v)                                                                                                   \
  "vcvtdq2ps %%" v "13, %%" v "13\nvaddps %%" v "15, %%" v "13, %%" v "13\nvfmadd231ps %%" v "15, %%" v "13, %%" v \
  "\\sum"
#define SMALL_GROUP(v) RUN(v, "13", "7") SCALE(v)
#define BYTE_GROUP(v) \
  RUN(v, "13", "1") ".rept 3\n" RUN(v, "14", "1") "vpaddd %%" v "14, %%" v "13, %%" v "13\n.endr\n" SCALE(v)

// Runs the instructions that the int8 kernels use, for twelve sums, and gives their multiply-adds.
[[gnu::always_inline]] inline std::size_t multiply_registers([[maybe_unused]] kernels::cpu::InstructionSet set,
                                                             [[maybe_unused]] bool whole_bytes) {
  using enum kernels::cpu::InstructionSet;
#ifdef __x86_64__
#define SUMS                                                                                                          \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", \
      "xmm14", "xmm15"
  // Zeros, since stray bits could be slow as floats.
  asm volatile("vpxor %%xmm15, %%xmm15, %%xmm15" ::: SUMS);
  if (set == avx2 && whole_bytes) TWELVE_TIMES(BYTE_GROUP("ymm"));
  if (set == avx2 && !whole_bytes) TWELVE_TIMES(SMALL_GROUP("ymm"));
  if (set == avx512 && whole_bytes) TWELVE_TIMES(BYTE_GROUP("zmm"));
  if (set == avx512 && !whole_bytes) TWELVE_TIMES(SMALL_GROUP("zmm"));
  if (set == avx_vnni) TWELVE_TIMES("%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\sum");
  if (set == avx512_vnni) TWELVE_TIMES("vpdpbusd %%zmm14, %%zmm15, %%zmm\\sum");
  const std::size_t products = set == avx2 || set == avx512 ? 12 * 8 : 12;
  return products * (set == avx512 || set == avx512_vnni ? 64 : 32);
#else
#define SUMS "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11"
  TWELVE_TIMES(".arch armv8.2-a+dotprod\nsdot v\\sum\\().4s, v14.16b, v15.16b");
  return 12 * 16;
#endif
}
#undef SUMS
#undef TWELVE_TIMES
#undef PRODUCT
#undef ADD_PRODUCT
#undef RUN
#undef SCALE
#undef SMALL_GROUP
#undef BYTE_GROUP

// The best of five passes. 0 where products have no int8 path.
inline double measure_int8_rate(std::size_t threads, bool whole_bytes) {
  constexpr std::size_t pieces_for_each_thread = 16;
  constexpr std::size_t piece_multiply_adds = 500'000'000;
  const kernels::cpu::InstructionSet set = kernels::cpu::instruction_set();
  if (set == kernels::cpu::InstructionSet::portable) return 0;
  kernels::cpu::ThreadPool pool(threads);
  double best = 0;
  for (int pass = 0; pass < 5; ++pass) {
    std::atomic<std::size_t> done = 0;
    const auto run_piece = [&done, set, whole_bytes](std::size_t) {
      std::size_t count = 0;
      while (count < piece_multiply_adds) count += multiply_registers(set, whole_bytes);
      done += count;
    };
    const double seconds = support::seconds_taken([&] { pool.run(threads * pieces_for_each_thread, run_piece); });
    best = std::max(best, static_cast<double>(done) / seconds);
  }
  return best;
}
}  // namespace bench
