// The vectors of NEON.
#pragma once

namespace kernels::cpu {
namespace {
constexpr std::size_t lane_count = 4;
// The input rows whose sums fill the registers.
constexpr std::size_t rows_at_once = 4;
// Up to this many input rows use each weight as it is unpacked, with no panel.
constexpr std::size_t direct_rows = 2;
}  // namespace
}  // namespace kernels::cpu

#include "kernels/cpu/int8/lanes.h"

namespace kernels::cpu {
namespace {
// Keeps the compiler from reordering a sum into a tree, for which it has too few registers.
HWY_INLINE Lanes in_order(Lanes sum) {
  asm volatile("" : "+w"(sum));
  return sum;
}
// With one rounding.
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return vfmaq_f32(sum, a, b); }
// Picks bytes within each 16. An index of 128 gives zero.
HWY_INLINE Lanes shuffle(Lanes table, Lanes indices) {
  return as<Lanes>(vqtbl1q_u8(as<uint8x16_t>(table), as<uint8x16_t>(indices)));
}

// The first or the second f16 of each lane.
HWY_INLINE Floats half_at(Lanes lanes, int index) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(lanes >> (16 * index))));
}
// As many neighbouring f16 as there are lanes.
HWY_INLINE Floats load_halves(const std::byte* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(reinterpret_cast<const std::uint8_t*>(from))));
}

// 16 bytes of each row; `out[i]` gets bytes 4i to 4i + 3.
HWY_INLINE void transpose16(Lanes* out, const Blocks& blocks, std::size_t at) {
  const uint32x4x2_t ac = vzipq_u32(blocks.load<Lanes>(0, at), blocks.load<Lanes>(2, at));
  const uint32x4x2_t bd = vzipq_u32(blocks.load<Lanes>(1, at), blocks.load<Lanes>(3, at));
  out[0] = vzip1q_u32(ac.val[0], bd.val[0]);
  out[1] = vzip2q_u32(ac.val[0], bd.val[0]);
  out[2] = vzip1q_u32(ac.val[1], bd.val[1]);
  out[3] = vzip2q_u32(ac.val[1], bd.val[1]);
}
HWY_INLINE void transpose32(Lanes* out, const Blocks& blocks, std::size_t at) {
  transpose16(out, blocks, at);
  transpose16(out + 4, blocks, at + 16);
}

// A grid's points for each lane's two indices, each as one quad or two.
template <const auto& Codebook>
HWY_INLINE void gather(Lanes* first, Lanes* second, const IndexPair* pairs) {
#pragma GCC unroll 2
  for (int k = 0; k < 2; ++k) {
    const auto point = [&](int lane) { return Codebook[pairs[lane] >> 16 * k & 0xffff]; };
    Lanes* quads = k == 0 ? first : second;
    if constexpr (sizeof(Codebook[0]) == 4) {
      *quads = Lanes{point(0), point(1), point(2), point(3)};
    } else {
      const auto a = as<Lanes>(uint64x2_t{point(0), point(1)});
      const auto b = as<Lanes>(uint64x2_t{point(2), point(3)});
      quads[0] = vuzp1q_u32(a, b);
      quads[1] = vuzp2q_u32(a, b);
    }
  }
}
// What the indices have been multiplied by.
template <const auto& Codebook>
constexpr std::uint32_t index_step = 1;

// The codes of weights 4i to 4i + 3, each below `zero` where its bit of the lane's 32 `signs` is set.
HWY_INLINE Lanes signed_quad(Lanes magnitudes, Lanes signs, int i, int zero) {
  const Lanes own_bits = shuffle(signs, lane_starts() | each_byte(i / 2)) & (0x08040201U << (4 * (i % 2)));
  const auto bytes = as<Bytes>(magnitudes);
  return add_bytes(as<Lanes>(as<Bytes>(own_bits) == 0 ? bytes : -bytes), zero);
}
}  // namespace
}  // namespace kernels::cpu
