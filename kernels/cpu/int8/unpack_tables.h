// The unpackers of the types whose codes index a table: IQ and MXFP4.
#pragma once

#include "kernels/cpu/int8/blocks.h"

namespace kernels::cpu {
namespace {
// A group of nibbles, each of which stands for one of `Levels`.
template <const std::array<std::int8_t, 16>& Levels>
HWY_INLINE void look_up_nibbles(auto& sink, const Lanes* nibbles, Floats factor, int zero) {
  constexpr auto table_words = std::bit_cast<std::array<std::uint32_t, 4>>(Levels);
  Lanes values{};
#pragma GCC unroll 16
  for (std::size_t i = 0; i < lane_count; ++i) values[i] = table_words[i % 4];
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) sink.quad(0, i, shuffle(add_bytes(values, zero), bits(nibbles[i % 4], 4 * (i / 4), 4)));
  sink.scale(0, 0, factor);
  sink.advance(1);
}

struct IQ4_NL : Centred<18, 8> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes nibbles[4];
    transpose16(nibbles, blocks, 2);
    look_up_nibbles<iq4_values>(sink, nibbles, half_at(first_lanes(blocks), 0), code_of_zero);
  }
};

struct IQ4_XS : Centred<136, 8> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes head[4];
    transpose16(head, blocks, 0);
    const Floats d = half_at(head[0], 0);
    for (int j = 0; j < 8; ++j) {
      Lanes nibbles[4];
      transpose16(nibbles, blocks, 8 + 16 * j);
      const Floats scale = to_floats((head[1] >> 4 * j & 15) | (head[0] >> (12 + 2 * j) & 48)) - 32;
      look_up_nibbles<iq4_values>(sink, nibbles, d * scale, code_of_zero);
    }
  }
};

struct MXFP4 : Centred<17, 5> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes nibbles[4];
    transpose16(nibbles, blocks, 1);
    // The least exponent, 2⁻¹²⁷, becomes zero.
    const auto power = as<Floats>(field(first_lanes(blocks), 0, 8, 23));
    look_up_nibbles<mxfp4_values>(sink, nibbles, power * 0.5F, code_of_zero);
  }
};

// 2s + 1, for the four bits s from bit `from`.
HWY_INLINE Floats odd_scale(Lanes lanes, int from) { return to_floats(field(lanes, from, 4, 1) | 1); }

HWY_INLINE void sign_group(auto& sink, const Lanes* magnitudes, Lanes signs, int zero) {
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) sink.quad(0, i, signed_quad(magnitudes[i], signs, i, zero));
}

// Each byte holds seven signs, and gets their parity as the eighth.
HWY_INLINE Lanes with_eighth_signs(Lanes sevens) {
  Lanes parity = sevens ^ sevens << 4;
  parity ^= parity << 2;
  parity ^= parity << 1;
  return sevens | bits(parity, 7, 1, 7);
}

// All 32 signs, from a word that begins with four times seven.
HWY_INLINE Lanes all_signs(Lanes word) {
  return with_eighth_signs(field(word, 0, 7) | field(word, 7, 7, 8) | field(word, 14, 7, 16) | field(word, 21, 7, 24));
}

struct IQ2_XXS : Centred<66, 7> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes words[16];  // For each group, its indices and then its signs and scale.
    transpose32(words, blocks, 2);
    transpose32(words + 8, blocks, 34);
    const Floats d = half_at(first_lanes(blocks), 0) * 0.125F;
    Points<iq2_xxs_grid> points[8];
#pragma GCC unroll 8
    for (std::size_t j = 0; j < 8; ++j) points[j] = {words[2 * j], Lanes{}};
    for (std::size_t j = 0; j < 8; ++j) {
      Lanes magnitudes[8];
      points[j].look_up(magnitudes);
      sign_group(sink, magnitudes, all_signs(words[2 * j + 1]), code_of_zero);
      sink.scale(0, 0, d * odd_scale(words[2 * j + 1], 28));
      sink.advance(1);
    }
  }
};

struct IQ2_XS : Centred<74, 7, 2> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes entries[16];
    Lanes tail[4];
    transpose32(entries, blocks, 2);
    transpose32(entries + 8, blocks, 34);
    transpose16(tail, blocks, size_in_bytes - 16);
    const Floats d = half_at(first_lanes(blocks), 0) * 0.125F;
    Points<iq2_xs_grid> points[8];
    Lanes upper[8];  // Each byte has an index's ninth bit, and then seven signs.
#pragma GCC unroll 8
    for (std::size_t j = 0; j < 8; ++j) {
      upper[j] = byte_of_each(entries + 2 * j, 1);
      // The product copies bit 0 of byte k to bit 24 + k.
      points[j] = {byte_of_each(entries + 2 * j, 0), (upper[j] & each_byte(1)) * 0x01020408 >> 24};
    }
    for (int j = 0; j < 8; ++j) {
      Lanes magnitudes[8];
      points[j].look_up(magnitudes);
      sign_group(sink, magnitudes, with_eighth_signs(bits(upper[j], 1, 7)), code_of_zero);
      const Lanes scales = tail[2 + j / 4] >> 8 * (j % 4);
      sink.scale(0, 0, d * odd_scale(scales, 0));
      sink.scale(0, 1, d * odd_scale(scales, 4));
      sink.advance(1);
    }
  }

  // The low or the high bytes of a group's four 16-bit entries, which take two lanes.
  static HWY_INLINE Lanes byte_of_each(const Lanes* entries, std::uint32_t byte) {
    return shuffle(entries[0], lane_starts() | (0x80800200 + 0x00000101 * byte)) |
           shuffle(entries[1], lane_starts() | (0x02008080 + 0x01010000 * byte));
  }
};

struct IQ2_S : Centred<82, 7, 2> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes low[8];
    Lanes signs[8];
    Lanes tail[4];
    transpose32(low, blocks, 2);
    transpose32(signs, blocks, 34);
    transpose16(tail, blocks, 66);
    const Floats d = half_at(first_lanes(blocks), 0) * 0.125F;
    Points<iq2_s_grid> points[8];
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) points[j] = {low[j], tail[j / 4] >> 8 * (j % 4)};
    for (int j = 0; j < 8; ++j) {
      Lanes magnitudes[8];
      points[j].look_up(magnitudes);
      sign_group(sink, magnitudes, signs[j], code_of_zero);
      const Lanes scales = tail[2 + j / 4] >> 8 * (j % 4);
      sink.scale(0, 0, d * odd_scale(scales, 0));
      sink.scale(0, 1, d * odd_scale(scales, 4));
      sink.advance(1);
    }
  }
};

struct IQ3_XXS : Centred<98, 7> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes indices[16];
    Lanes words[8];
    transpose32(indices, blocks, 2);
    transpose32(indices + 8, blocks, 34);
    transpose32(words, blocks, 66);
    const Floats d = half_at(first_lanes(blocks), 0) * 0.25F;
    Points<iq3_xxs_grid> points[16];
#pragma GCC unroll 16
    for (int n = 0; n < 16; ++n) points[n] = {indices[n], Lanes{}};
    for (std::size_t j = 0; j < 8; ++j) {
      Lanes magnitudes[8];
      points[2 * j].look_up(magnitudes);
      points[2 * j + 1].look_up(magnitudes + 4);
      sign_group(sink, magnitudes, all_signs(words[j]), code_of_zero);
      sink.scale(0, 0, d * odd_scale(words[j], 28));
      sink.advance(1);
    }
  }
};

struct IQ3_S : Centred<110, 5> {
  static HWY_INLINE void unpack(const Blocks& blocks, auto& sink) {
    Lanes low[16];
    Lanes ninth[4];
    Lanes signs[8];
    transpose32(low, blocks, 2);
    transpose32(low + 8, blocks, 34);
    transpose16(ninth, blocks, 66);
    transpose32(signs, blocks, 74);
    const Lanes scales = last_lanes(blocks, size_in_bytes);
    const Floats d = half_at(first_lanes(blocks), 0);
    Points<iq3_s_grid> points[16];
#pragma GCC unroll 16
    for (int n = 0; n < 16; ++n) points[n] = {low[n], ninth[n / 8] >> 4 * (n % 8)};
    for (std::size_t j = 0; j < 8; ++j) {
      Lanes magnitudes[8];
      points[2 * j].look_up(magnitudes);
      points[2 * j + 1].look_up(magnitudes + 4);
      sign_group(sink, magnitudes, signs[j], code_of_zero);
      sink.scale(0, 0, d * odd_scale(scales >> 4 * j, 0));
      sink.advance(1);
    }
  }
};
}  // namespace
}  // namespace kernels::cpu
