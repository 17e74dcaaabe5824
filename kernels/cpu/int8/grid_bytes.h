// Looks up the points of an IQ grid with AVX-512's byte permutes, 64 at a time. It stands in for grid_gather.h.
#pragma once

#include "kernels/cpu/int8/packed_grid.h"

namespace kernels::cpu {
namespace {
// For the instructions that index the bits of two lanes together: byte k names bit `from + k · step` of its own lane.
HWY_INLINE __m512i bit_places(int from, int step) {
  return raw(stepped(0x01010101 * from + 0x03020100 * step, 0x20202020, 2));
}

HWY_INLINE Lanes signed_quad(Lanes magnitudes, Lanes signs, int i, int zero) {
  const __mmask64 negative = _mm512_bitshuffle_epi64_mask(raw(signs), bit_places(4 * i, 1));
  return signed_codes(magnitudes, negative, zero);
}

// `upper[i]` is bit 7 + i of the indices.
template <std::size_t Size>
HWY_INLINE __m512i permute_table(const std::uint8_t* table, __m512i indices, const __mmask64* upper) {
  if constexpr (Size == 128) {
    return _mm512_permutex2var_epi8(_mm512_load_si512(table), indices, _mm512_load_si512(table + 64));
  } else {
    return _mm512_mask_blend_epi8(upper[std::countr_zero(Size) - 8], permute_table<Size / 2>(table, indices, upper),
                                  permute_table<Size / 2>(table + Size / 2, indices, upper));
  }
}

template <const auto& Codebook>
HWY_INLINE void Points<Codebook>::look_up(Lanes* quads) const {
  constexpr int high_bits = std::countr_zero(Codebook.size()) - 8;
  const auto& grid = packed<Codebook>;
  const __mmask64 upper[] = {_mm512_movepi8_mask(raw(low)),
                             _mm512_bitshuffle_epi64_mask(raw(high), bit_places(0, high_bits)),
                             _mm512_bitshuffle_epi64_mask(raw(high), bit_places(1, high_bits))};
  const __m512i bytes[] = {permute_table<Codebook.size()>(grid.bytes[0], raw(low), upper),
                           permute_table<Codebook.size()>(grid.bytes[1], raw(low), upper)};
  const __m512i levels = _mm512_load_si512(grid.levels);
  if constexpr (sizeof(Codebook[0]) == 8) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const __m512i numbers = _mm512_multishift_epi64_epi8(bit_places(8 * (i / 2), 2), bytes[i % 2]);
      quads[i] = as<Lanes>(_mm512_permutexvar_epi8(numbers, levels));
    }
  } else {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const __m512i pairing = raw(stepped(0x41014000 + 0x02020202 * (i / 2), 0x04040404, lane_count));
      const __m512i two_points = _mm512_permutex2var_epi8(bytes[0], pairing, bytes[1]);
      const __m512i numbers = _mm512_multishift_epi64_epi8(bit_places(16 * (i % 2), 4), two_points);
      quads[i] = as<Lanes>(_mm512_permutexvar_epi8(numbers, levels));
    }
  }
}
}  // namespace
}  // namespace kernels::cpu
