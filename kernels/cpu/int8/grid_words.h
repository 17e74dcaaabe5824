// Looks up the points of an IQ grid with AVX-512's 16-bit permutes, 32 at a time. It stands in for grid_gather.h: the
// gather instruction is slow on most processors that lack the byte permutes.
#pragma once

#include "kernels/cpu/int8/packed_grid.h"

namespace kernels::cpu {
namespace {
HWY_INLINE Lanes signed_quad(Lanes magnitudes, Lanes signs, int i, int zero) {
  const Lanes own_byte = shuffle(signs, lane_starts() | each_byte(i / 2));
  const __mmask64 negative = _mm512_test_epi8_mask(raw(own_byte), raw(each_lane(0x08040201U << (4 * (i % 2)))));
  return signed_codes(magnitudes, negative, zero);
}

// Says which 16-bit halves have a bit set: `first` in a lane's first half, and `second` in its second.
HWY_INLINE __mmask32 has_bit(Lanes halves, int first, int second) {
  return _mm512_test_epi16_mask(raw(halves), raw(each_lane(1U << first | 0x10000U << second)));
}

// `upper[i]` is bit 6 + i of the indices.
template <std::size_t Size>
HWY_INLINE __m512i permute_table(const std::uint16_t* table, __m512i indices, const __mmask32* upper) {
  if constexpr (Size == 64) {
    return _mm512_permutex2var_epi16(_mm512_load_si512(table), indices, _mm512_load_si512(table + 32));
  } else {
    return _mm512_mask_blend_epi16(upper[std::countr_zero(Size) - 7], permute_table<Size / 2>(table, indices, upper),
                                   permute_table<Size / 2>(table + Size / 2, indices, upper));
  }
}

// Spreads four level numbers of `Bits` each, from byte `byte` of each lane on, over the lane's bytes.
template <int Bits>
HWY_INLINE Lanes level_numbers(Lanes points, int byte) {
  Lanes pairs = shuffle(points, lane_starts() | (0x80008000 + 0x00010001 * byte + 0x10000 * (Bits / 4)));
  if constexpr (Bits == 2) pairs = as<Lanes>(_mm512_srlv_epi16(raw(pairs), raw(each_lane(4 << 16))));
  return (pairs | pairs << (8 - Bits)) & each_byte((1 << Bits) - 1);
}

template <const auto& Codebook>
HWY_INLINE void Points<Codebook>::look_up(Lanes* quads) const {
  constexpr int high_bits = std::countr_zero(Codebook.size()) - 8;
  constexpr int point_quads = sizeof(Codebook[0]) / 4;
  const auto& grid = packed<Codebook>;
  const auto levels = as<Lanes>(_mm512_load_si512(grid.levels));
  const Lanes rest = shuffle(high, lane_starts());
  // Points k and k + 2 of each lane.
#pragma GCC unroll 2
  for (int k = 0; k < 2; ++k) {
    const Lanes indices = low >> (8 * k);
    const __mmask32 upper[] = {has_bit(indices, 6, 6), has_bit(indices, 7, 7),
                               has_bit(rest, high_bits * k, high_bits * (k + 2)),
                               has_bit(rest, high_bits * k + 1, high_bits * (k + 2) + 1)};
    const auto points = as<Lanes>(permute_table<Codebook.size()>(grid.words, raw(indices), upper));
#pragma GCC unroll 4
    for (int byte = 0; byte < 4; byte += 2 / point_quads) {
      quads[point_quads * (k + byte / 2 * 2) + byte % 2] =
          shuffle(levels, level_numbers<4 / point_quads>(points, byte));
    }
  }
}
}  // namespace
}  // namespace kernels::cpu
