// For each weight type, turns one block of eight matrix rows into groups of codes with one row in each 32-bit lane.
// Included only where AVX2 is switched on.
#pragma once

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hwy/base.h>

namespace kernels::cpu::avx2 {
// 32 weights of each of eight rows, in one or two parts: weight = scale · code − offset, with unsigned codes.
template <int kBits, int kParts = 1>
struct WeightGroup {
  __m256i codes[8];  // Weights 4i to 4i + 3 of every row.
  __m256 scale[kParts];
  __m256 offset[kParts];
};

// Signed bytes, which have no room for an offset: weight = scale · code.
struct ByteGroup {
  __m256i codes[8];
  __m256i magnitudes[8];
  __m256 scale;
};

// The same block of eight rows.
struct Blocks {
  const std::byte* first;
  std::size_t stride;

  // 16 bytes of each row; `out[i]` gets bytes 4i to 4i + 3.
  HWY_INLINE void transpose16(__m256i* out, std::size_t at) const {
    const __m256i a = row_pair(0, at), b = row_pair(1, at), c = row_pair(2, at), d = row_pair(3, at);
    const __m256i ab_low = _mm256_unpacklo_epi32(a, b), ab_high = _mm256_unpackhi_epi32(a, b);
    const __m256i cd_low = _mm256_unpacklo_epi32(c, d), cd_high = _mm256_unpackhi_epi32(c, d);
    out[0] = _mm256_unpacklo_epi64(ab_low, cd_low);
    out[1] = _mm256_unpackhi_epi64(ab_low, cd_low);
    out[2] = _mm256_unpacklo_epi64(ab_high, cd_high);
    out[3] = _mm256_unpackhi_epi64(ab_high, cd_high);
  }
  // Also asks for what lies further down each row's stream.
  HWY_INLINE void transpose32(__m256i* out, std::size_t at) const {
    prefetch(at);
    transpose16(out, at);
    transpose16(out + 4, at + 16);
  }
  HWY_INLINE void prefetch(std::size_t at) const {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < 8; ++row) _mm_prefetch(first + row * stride + at + 512, _MM_HINT_T0);
  }
  // One f16 of each row.
  [[nodiscard]] HWY_INLINE __m256 halves(std::size_t at) const {
    return _mm256_cvtph_ps(_mm_setr_epi16(word(0, at), word(1, at), word(2, at), word(3, at), word(4, at), word(5, at),
                                          word(6, at), word(7, at)));
  }

 private:
  [[nodiscard]] HWY_INLINE __m256i row_pair(std::size_t row, std::size_t at) const {
    return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(first + (row + 4) * stride + at),
                               reinterpret_cast<const __m128i*>(first + row * stride + at));
  }
  [[nodiscard]] HWY_INLINE std::int16_t word(std::size_t row, std::size_t at) const {
    std::int16_t value;
    std::memcpy(&value, first + row * stride + at, sizeof value);
    return value;
  }
};

// In every byte, the `width` bits from bit `from`, moved to bit `to`.
HWY_INLINE __m256i bits(__m256i bytes, int from, int width, int to = 0) {
  const __m256i moved = from >= to ? _mm256_srli_epi32(bytes, from - to) : _mm256_slli_epi32(bytes, to - from);
  return moved & _mm256_set1_epi8(static_cast<char>(((1 << width) - 1) << to));
}
HWY_INLINE __m256 unsigned_byte(__m256i lanes, int index) {
  return _mm256_cvtepi32_ps(_mm256_srli_epi32(lanes, 8 * index) & _mm256_set1_epi32(0xff));
}
HWY_INLINE __m256 signed_byte(__m256i lanes, int index) {
  return _mm256_cvtepi32_ps(_mm256_srai_epi32(_mm256_slli_epi32(lanes, 24 - 8 * index), 24));
}

// Each unpacker hands the groups of its block to `sink.add`, in order.
struct Q8_0 {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    ByteGroup group;
    blocks.transpose32(group.codes, 2);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) group.magnitudes[i] = _mm256_abs_epi8(group.codes[i]);
    group.scale = blocks.halves(0);
    sink.add(group);
  }
};

template <int kBits>
struct Q4Or5_0 {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    __m256i nibbles[4];
    __m256i fifth[4];
    blocks.prefetch(0);
    blocks.transpose16(nibbles, kBits == 5 ? 6 : 2);
    if constexpr (kBits == 5) blocks.transpose16(fifth, 2);
    WeightGroup<kBits> group;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      group.codes[i] = bits(nibbles[i % 4], 4 * (i / 4), 4);
      if constexpr (kBits == 5) {
        // The product copies bit k of four to bit 4 of byte k.
        const __m256i four = _mm256_srli_epi32(fifth[0], 4 * i) & _mm256_set1_epi32(0xf);
        group.codes[i] |= _mm256_mullo_epi32(four, _mm256_set1_epi32(0x02040810)) & _mm256_set1_epi8(0x10);
      }
    }
    group.scale[0] = blocks.halves(0);
    group.offset[0] = group.scale[0] * (1 << (kBits - 1));
    sink.add(group);
  }
};

template <int kBits>
struct Q4Or5_K {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    __m256i head[4];
    __m256i fifth[8];
    blocks.transpose16(head, 0);
    if constexpr (kBits == 5) blocks.transpose32(fifth, 16);
    const __m256 d = blocks.halves(0);
    const __m256 e = blocks.halves(2);
    const __m256i scales[2] = {bits(head[1], 0, 6), bits(head[3], 0, 4) | bits(head[1], 6, 2, 4)};
    const __m256i minimums[2] = {bits(head[2], 0, 6), bits(head[3], 4, 4) | bits(head[2], 6, 2, 4)};
    __m256i nibbles[8];
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) {
      if (j % 2 == 0) blocks.transpose32(nibbles, (kBits == 5 ? 48 : 16) + 16 * j);
      WeightGroup<kBits> group;
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        group.codes[i] = bits(nibbles[i], 4 * (j % 2), 4);
        if constexpr (kBits == 5) group.codes[i] |= bits(fifth[i], j, 1, 4);
      }
      group.scale[0] = d * unsigned_byte(scales[j / 4], j % 4);
      group.offset[0] = e * unsigned_byte(minimums[j / 4], j % 4);
      sink.add(group);
    }
  }
};

struct Q6_K {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    __m256i scales[4];
    blocks.transpose16(scales, 192);
    const __m256 d = blocks.halves(208);
    for (int n = 0; n < 2; ++n) {
      __m256i nibbles[2][8];
      __m256i pairs[8];
      blocks.transpose32(pairs, 128 + 32 * n);
#pragma GCC unroll 4
      for (int r = 0; r < 4; ++r) {
        if (r < 2) blocks.transpose32(nibbles[r], 64 * n + 32 * r);
        WeightGroup<6, 2> group;
#pragma GCC unroll 8
        for (int i = 0; i < 8; ++i)
          group.codes[i] = bits(nibbles[r % 2][i], 4 * (r / 2), 4) | bits(pairs[i], 2 * r, 2, 4);
#pragma GCC unroll 2
        for (int part = 0; part < 2; ++part) {
          group.scale[part] = d * signed_byte(scales[2 * n + r / 2], 2 * (r % 2) + part);
          group.offset[part] = group.scale[part] * 32;
        }
        sink.add(group);
      }
    }
  }
};
}  // namespace kernels::cpu::avx2
