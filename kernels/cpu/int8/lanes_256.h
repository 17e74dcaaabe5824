// The vectors of AVX2 and AVX-VNNI. lanes_neon.h says what each function does.
#pragma once

namespace kernels::cpu {
namespace {
constexpr std::size_t lane_count = 8;
constexpr std::size_t rows_at_once = 4;
constexpr std::size_t direct_rows = 2;
}  // namespace
}  // namespace kernels::cpu

#include "kernels/cpu/int8/lanes.h"

namespace kernels::cpu {
namespace {
HWY_INLINE __m256i raw(Lanes lanes) { return as<__m256i>(lanes); }

HWY_INLINE Lanes in_order(Lanes sum) {
  asm volatile("" : "+x"(sum));
  return sum;
}
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return _mm256_fmadd_ps(a, b, sum); }
HWY_INLINE Lanes shuffle(Lanes table, Lanes indices) {
  return as<Lanes>(_mm256_shuffle_epi8(raw(table), raw(indices)));
}

HWY_INLINE Floats half_at(Lanes lanes, int index) {
  const __m256i words = raw(shuffle(lanes, stepped(0x05040100 + 0x02020202 * index, 0x08080808, 2)));
  return _mm256_cvtph_ps(_mm256_castsi256_si128(_mm256_permute4x64_epi64(words, 0x08)));
}
HWY_INLINE Floats load_halves(const std::byte* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

HWY_INLINE void transpose16(Lanes* out, const Blocks& blocks, std::size_t at) {
  __m256i rows[4];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    rows[i] = _mm256_set_m128i(blocks.load<__m128i>(i + 4, at), blocks.load<__m128i>(i, at));
  }
  const __m256i ab_low = _mm256_unpacklo_epi32(rows[0], rows[1]), ab_high = _mm256_unpackhi_epi32(rows[0], rows[1]);
  const __m256i cd_low = _mm256_unpacklo_epi32(rows[2], rows[3]), cd_high = _mm256_unpackhi_epi32(rows[2], rows[3]);
  out[0] = as<Lanes>(_mm256_unpacklo_epi64(ab_low, cd_low));
  out[1] = as<Lanes>(_mm256_unpackhi_epi64(ab_low, cd_low));
  out[2] = as<Lanes>(_mm256_unpacklo_epi64(ab_high, cd_high));
  out[3] = as<Lanes>(_mm256_unpackhi_epi64(ab_high, cd_high));
}
HWY_INLINE void transpose32(Lanes* out, const Blocks& blocks, std::size_t at) {
  transpose16(out, blocks, at);
  transpose16(out + 4, blocks, at + 16);
}

// Loading the points one by one beats the gather instruction. A point of four bytes is stored once for each lane, so
// that one instruction loads it and puts it in its place.
template <const auto& Codebook>
alignas(64) constexpr auto repeated_grid = [] {
  std::array<std::uint32_t, Codebook.size() * lane_count> points{};
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = Codebook[i / lane_count];
  return points;
}();
// An address can scale an index by eight at most.
template <const auto& Codebook>
constexpr std::uint32_t index_step = sizeof(Codebook[0]) == 4 ? sizeof(Lanes) / 8 : 1;

// Loads are the bound, so one fetches two indices.
template <int Lane = lane_count - 1>
HWY_INLINE void blend_points(__m256i& first, __m256i& second, const std::uint32_t* repeated, const IndexPair* pairs) {
  const auto point = [&](std::size_t index) {
    return _mm256_load_si256(reinterpret_cast<const __m256i*>(repeated + 2 * index));
  };
  if constexpr (Lane > 0) blend_points<Lane - 1>(first, second, repeated, pairs);
  const std::uint32_t pair = opaque(pairs[Lane]);
  first = Lane == 0 ? point(pair & 0xffff) : _mm256_blend_epi32(first, point(pair & 0xffff), 1 << Lane);
  second = Lane == 0 ? point(pair >> 16) : _mm256_blend_epi32(second, point(pair >> 16), 1 << Lane);
}
// Of lanes 0, 1, 4 and 5.
template <int Place = 3>
HWY_INLINE void blend_points(__m256i& first, __m256i& second, const std::uint64_t* grid, const IndexPair* pairs) {
  if constexpr (Place > 0) blend_points<Place - 1>(first, second, grid, pairs);
  const std::uint32_t pair = opaque(pairs[Place / 2 * 4 + Place % 2]);
  const __m256i low = _mm256_set1_epi64x(static_cast<std::int64_t>(grid[pair & 0xffff]));
  const __m256i high = _mm256_set1_epi64x(static_cast<std::int64_t>(grid[pair >> 16]));
  first = Place == 0 ? low : _mm256_blend_epi32(first, low, 3 << 2 * Place);
  second = Place == 0 ? high : _mm256_blend_epi32(second, high, 3 << 2 * Place);
}

template <const auto& Codebook>
HWY_INLINE void gather(Lanes* first, Lanes* second, const IndexPair* pairs) {
  __m256i a[2];
  if constexpr (sizeof(Codebook[0]) == 4) {
    blend_points(a[0], a[1], repeated_grid<Codebook>.data(), pairs);
    *first = as<Lanes>(a[0]);
    *second = as<Lanes>(a[1]);
  } else {
    __m256i b[2];
    blend_points(a[0], a[1], Codebook.data(), pairs);
    blend_points(b[0], b[1], Codebook.data(), pairs + 2);
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      Lanes* quads = k == 0 ? first : second;
      quads[0] = as<Lanes>(_mm256_shuffle_ps(as<__m256>(a[k]), as<__m256>(b[k]), 0x88));
      quads[1] = as<Lanes>(_mm256_shuffle_ps(as<__m256>(a[k]), as<__m256>(b[k]), 0xdd));
    }
  }
}

HWY_INLINE Lanes signed_quad(Lanes magnitudes, Lanes signs, int i, int zero) {
  const Lanes own_bits = shuffle(signs, lane_starts() | each_byte(i / 2)) & (0x08040201U << (4 * (i % 2)));
  // Any bit carries 127 over into the negative bytes.
  return add_bytes(as<Lanes>(_mm256_sign_epi8(raw(magnitudes), raw(add_bytes(own_bits, 127)))), zero);
}
}  // namespace
}  // namespace kernels::cpu
