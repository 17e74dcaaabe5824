// The vectors of AVX-512. lanes_neon.h says what each function does.
#pragma once

namespace kernels::cpu {
namespace {
constexpr std::size_t lane_count = 16;
constexpr std::size_t rows_at_once = 4;
constexpr std::size_t direct_rows = 4;
}  // namespace
}  // namespace kernels::cpu

#include "kernels/cpu/int8/lanes.h"

namespace kernels::cpu {
namespace {
HWY_INLINE __m512i raw(Lanes lanes) { return as<__m512i>(lanes); }

HWY_INLINE Lanes in_order(Lanes sum) {
  asm volatile("" : "+v"(sum));
  return sum;
}
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return _mm512_fmadd_ps(a, b, sum); }
HWY_INLINE Lanes shuffle(Lanes table, Lanes indices) {
  return as<Lanes>(_mm512_shuffle_epi8(raw(table), raw(indices)));
}

HWY_INLINE Floats half_at(Lanes lanes, int index) {
  return _mm512_cvtph_ps(_mm512_cvtepi32_epi16(raw(lanes >> (16 * index))));
}
HWY_INLINE Floats load_halves(const std::byte* from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}

// Within each 16 bytes.
HWY_INLINE void transpose_quarters(Lanes* out, const __m512i* rows) {
  const __m512i ab_low = _mm512_unpacklo_epi32(rows[0], rows[1]), ab_high = _mm512_unpackhi_epi32(rows[0], rows[1]);
  const __m512i cd_low = _mm512_unpacklo_epi32(rows[2], rows[3]), cd_high = _mm512_unpackhi_epi32(rows[2], rows[3]);
  out[0] = as<Lanes>(_mm512_unpacklo_epi64(ab_low, cd_low));
  out[1] = as<Lanes>(_mm512_unpackhi_epi64(ab_low, cd_low));
  out[2] = as<Lanes>(_mm512_unpacklo_epi64(ab_high, cd_high));
  out[3] = as<Lanes>(_mm512_unpackhi_epi64(ab_high, cd_high));
}
HWY_INLINE void transpose16(Lanes* out, const Blocks& blocks, std::size_t at) {
  __m512i rows[4];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    rows[i] =
        _mm512_inserti32x4(_mm512_castsi128_si512(blocks.load<__m128i>(i, at)), blocks.load<__m128i>(i + 4, at), 1);
    rows[i] = _mm512_inserti32x4(rows[i], blocks.load<__m128i>(i + 8, at), 2);
    rows[i] = _mm512_inserti32x4(rows[i], blocks.load<__m128i>(i + 12, at), 3);
  }
  transpose_quarters(out, rows);
}
HWY_INLINE __m512i row_pair(const Blocks& blocks, std::size_t row, std::size_t at) {
  return _mm512_inserti64x4(_mm512_castsi256_si512(blocks.load<__m256i>(row, at)), blocks.load<__m256i>(row + 4, at),
                            1);
}
HWY_INLINE void transpose32(Lanes* out, const Blocks& blocks, std::size_t at) {
  __m512i first[4];
  __m512i second[4];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    const __m512i upper = row_pair(blocks, i, at);
    const __m512i lower = row_pair(blocks, i + 8, at);
    first[i] = _mm512_shuffle_i32x4(upper, lower, 0x88);
    second[i] = _mm512_shuffle_i32x4(upper, lower, 0xdd);
  }
  transpose_quarters(out, first);
  transpose_quarters(out + 4, second);
}

HWY_INLINE Lanes signed_codes(Lanes magnitudes, __mmask64 negative, int zero) {
  return as<Lanes>(
      _mm512_mask_sub_epi8(raw(add_bytes(magnitudes, zero)), negative, raw(each_byte(zero)), raw(magnitudes)));
}
}  // namespace
}  // namespace kernels::cpu
