// The unpackers of the types whose codes are the weights' own bits; weight_type.cpp gives the layouts.
#pragma once

#include "kernels/cpu/int8/blocks.h"

namespace kernels::cpu {
namespace {
struct Q8_0 : Centred<34, 8> {
  static HWY_INLINE void unpack(const auto& blocks, auto& sink) {
    const auto bytes = words_at<8>(blocks, 2);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) sink.quad(0, i, recentre(bytes[i], 0));
    sink.scale(0, 0, odd_half(blocks, 0));
    sink.advance(1);
  }
};

// Quad `i` of a block of 32 nibbles. With a `Width` of 5, `fifth` has one more bit for each weight.
template <int Width>
HWY_INLINE Lanes nibble_quad(const Lanes* nibbles, Lanes fifth, int i) {
  Lanes codes = bits(nibbles[i % 4], 4 * (i / 4), 4);
  // The product copies bit k of four to bit 4 of byte k.
  if constexpr (Width == 5) codes |= field(fifth, 4 * i, 4) * 0x02040810 & each_byte(0x10);
  return codes;
}

template <int Width>
struct Q4Or5_0 : Centred<2 + 4 * Width, Width> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes nibbles[4];
    Lanes head[4];
    transpose16(nibbles, blocks, Width == 5 ? 6 : 2);
    transpose16(head, blocks, 0);
    const Lanes fifth = head[0] >> 16 | head[1] << 16;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      sink.quad(0, i, Q4Or5_0::recentre(nibble_quad<Width>(nibbles, fifth, i), 1 << (Width - 1)));
    }
    sink.scale(0, 0, half_at(head[0], 0));
    sink.advance(1);
  }
};

template <int Width>
struct Q4Or5_1 : WithOffsets<4 + 4 * Width, Width> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes nibbles[4];
    Lanes head[4];
    transpose16(nibbles, blocks, Width == 5 ? 8 : 4);
    transpose16(head, blocks, 0);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) sink.quad(0, i, nibble_quad<Width>(nibbles, head[1], i));
    sink.scale(0, 0, half_at(head[0], 0), -half_at(head[0], 1));
    sink.advance(1);
  }
};

struct Q2_K : WithOffsets<84, 2, 2> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes scales[4];
    transpose16(scales, blocks, 0);
    const Lanes tail = last_lanes(blocks, size_in_bytes);
    const Floats d = half_at(tail, 0);
    const Floats e = half_at(tail, 1);
    for (int n = 0; n < 2; ++n) {
      Lanes pairs[8];
      transpose32(pairs, blocks, 16 + 32 * n);
#pragma GCC unroll 8
      for (int u = 0; u < 8; ++u) {
#pragma GCC unroll 4
        for (int i = 4 * (u % 2); i < 4 * (u % 2) + 4; ++i) sink.quad(u / 2, i, bits(pairs[i], 2 * (u / 2), 2));
        const Lanes both = scales[2 * n + u / 4];
        sink.scale(u / 2, u % 2, d * to_floats(field(both, 8 * (u % 4), 4)),
                   e * to_floats(field(both, 8 * (u % 4) + 4, 4)));
      }
      sink.advance(4);
    }
  }
};

struct Q3_K : Centred<110, 3, 2> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes tail[4];
    Lanes third[8];
    transpose16(tail, blocks, 92);
    transpose32(third, blocks, 0);
    const Floats d = half_at(last_lanes(blocks, size_in_bytes), 1);
#pragma GCC unroll 2
    for (int n = 0; n < 2; ++n) {
      Lanes pairs[8];
      transpose32(pairs, blocks, 32 + 32 * n);
#pragma GCC unroll 8
      for (int u = 0; u < 8; ++u) {
#pragma GCC unroll 4
        for (int i = 4 * (u % 2); i < 4 * (u % 2) + 4; ++i) {
          sink.quad(u / 2, i, recentre(bits(pairs[i], 2 * (u / 2), 2) | bits(third[i], 4 * n + u / 2, 1, 2), 4));
        }
        const Lanes scales = bits(tail[1 + u / 4], 4 * n, 4) | bits(tail[3], 4 * n + 2 * (u / 4), 2, 4);
        sink.scale(u / 2, u % 2, d * (unsigned_byte(scales, u % 4) - 32));
      }
      sink.advance(4);
    }
  }
};

template <int Width>
struct Q4Or5_K : WithOffsets<16 + 32 * Width, Width> {
  static HWY_INLINE void unpack(const auto& blocks, auto& sink) {
    const auto head = words_at<4>(blocks, 0);
    const auto fifth = words_at<8>(blocks, 16);  // Unused with a `Width` of 4.
    const Floats d = half_at(head[0], 0);
    const Floats e = half_at(head[0], 1);
    const Lanes scales[2] = {bits(head[1], 0, 6), bits(head[3], 0, 4) | bits(head[1], 6, 2, 4)};
    const Lanes minimums[2] = {bits(head[2], 0, 6), bits(head[3], 4, 4) | bits(head[2], 6, 2, 4)};
#pragma GCC unroll 4
    for (int j = 0; j < 8; j += 2) {
      const auto nibbles = words_at<8>(blocks, (Width == 5 ? 48 : 16) + 16 * j);
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        const Lanes both = nibbles[i];
        const Lanes high = Width == 5 ? fifth[i] : Lanes{};
        sink.quad(0, i, bits(both, 0, 4) | bits(high, j, 1, 4));
        sink.quad(1, i, bits(both, 4, 4) | bits(high, j + 1, 1, 4));
      }
#pragma GCC unroll 2
      for (int g = 0; g < 2; ++g) {
        sink.scale(g, 0, d * unsigned_byte(scales[j / 4], j % 4 + g), e * unsigned_byte(minimums[j / 4], j % 4 + g));
      }
      sink.advance(2);
    }
  }
};

struct Q6_K : Centred<210, 6, 2> {
  static HWY_INLINE void unpack(const auto& blocks, auto& sink) {
    const auto scales = words_at<4>(blocks, 192);
    const Floats d = odd_half(blocks, 208);
    for (int n = 0; n < 2; ++n) {
      const auto pairs = words_at<8>(blocks, 128 + 32 * n);
      const auto even = words_at<8>(blocks, 64 * n);
      const auto odd = words_at<8>(blocks, 64 * n + 32);
#pragma GCC unroll 8
      for (int u = 0; u < 8; ++u) {
        const int g = u / 2;
#pragma GCC unroll 4
        for (int i = 4 * (u % 2); i < 4 * (u % 2) + 4; ++i) {
          const Lanes low = bits(g % 2 == 0 ? even[i] : odd[i], 4 * (g / 2), 4);
          sink.quad(g, i, recentre(low | bits(pairs[i], 2 * g, 2, 4), 32));
        }
        sink.scale(g, u % 2, d * signed_byte(scales[2 * n + u / 4], u % 4));
      }
      sink.advance(4);
    }
  }
};
}  // namespace
}  // namespace kernels::cpu
