#include "kernels/weight_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/grids.h"
#include "kernels/half.h"

namespace kernels {
namespace {
using Block = const std::uint8_t*;

template <class T>
T read(Block at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}
float half_at(Block at) { return from_half(read<std::uint16_t>(at)); }
int field(unsigned value, int from, int width) { return static_cast<int>((value >> from) & ((1U << width) - 1)); }
int nibble(Block codes, int i) { return field(codes[i % 16], 4 * (i / 16), 4); }

void decode_f32(float* out, Block b) { *out = read<float>(b); }
void decode_f16(float* out, Block b) { *out = half_at(b); }
void decode_bf16(float* out, Block b) { *out = std::bit_cast<float>(std::uint32_t{read<std::uint16_t>(b)} << 16); }

// f16 scale, 16 bytes of nibbles.
void decode_q4_0(float* out, Block b) {
  const float d = half_at(b);
  for (int i = 0; i < 32; ++i) out[i] = d * (nibble(b + 2, i) - 8);
}

// f16 scale, 32 fifth bits, 16 bytes of nibbles.
void decode_q5_0(float* out, Block b) {
  const float d = half_at(b);
  const auto high = read<std::uint32_t>(b + 2);
  for (int i = 0; i < 32; ++i) out[i] = d * (nibble(b + 6, i) + 16 * field(high, i, 1) - 16);
}

// f16 scale, f16 minimum, 16 bytes of nibbles.
void decode_q4_1(float* out, Block b) {
  const float d = half_at(b);
  const float minimum = half_at(b + 2);
  for (int i = 0; i < 32; ++i) out[i] = d * nibble(b + 4, i) + minimum;
}

// f16 scale, f16 minimum, 32 fifth bits, 16 bytes of nibbles.
void decode_q5_1(float* out, Block b) {
  const float d = half_at(b);
  const float minimum = half_at(b + 2);
  const auto high = read<std::uint32_t>(b + 4);
  for (int i = 0; i < 32; ++i) out[i] = d * (nibble(b + 8, i) + 16 * field(high, i, 1)) + minimum;
}

// f16 scale, 32 signed bytes.
void decode_q8_0(float* out, Block b) {
  const float d = half_at(b);
  for (int i = 0; i < 32; ++i) out[i] = d * static_cast<std::int8_t>(b[2 + i]);
}

// Weight `i` of 256, where each 32 bytes hold four runs of 32 bit pairs.
int bit_pair(Block codes, int i) { return field(codes[32 * (i / 128) + i % 32], 2 * (i / 32 % 4), 2); }

// A byte for each 16 weights with a 4-bit scale and minimum, 64 bytes of bit pairs, f16 scale, f16 scale of the
// minimums.
void decode_q2_k(float* out, Block b) {
  const float d = half_at(b + 80);
  const float e = half_at(b + 82);
  for (int i = 0; i < 256; ++i) out[i] = d * field(b[i / 16], 0, 4) * bit_pair(b + 16, i) - e * field(b[i / 16], 4, 4);
}

// 32 bytes of third bits, 64 of bit pairs, 12 with a 6-bit scale for each 16 weights, f16 scale.
void decode_q3_k(float* out, Block b) {
  const float d = half_at(b + 108);
  for (int j = 0; j < 16; ++j) {
    const int scale = field(b[96 + j % 8], 4 * (j / 8), 4) + 16 * field(b[104 + j % 4], 2 * (j / 4), 2) - 32;
    for (int i = 16 * j; i < 16 * (j + 1); ++i) {
      out[i] = d * scale * (bit_pair(b + 32, i) + 4 * field(b[i % 32], i / 32, 1) - 4);
    }
  }
}

// f16 scale, f16 scale of the minimums, 12 bytes of 6-bit scales and minimums, the fifth bits if any, the nibbles.
template <bool FifthBit>
void decode_q4_or_q5_k(float* out, Block b) {
  const float d = half_at(b);
  const float e = half_at(b + 2);
  const Block s = b + 4;
  const Block codes = b + (FifthBit ? 48 : 16);
  for (int j = 0; j < 8; ++j) {
    const int scale = j < 4 ? field(s[j], 0, 6) : field(s[j + 4], 0, 4) + 16 * field(s[j - 4], 6, 2);
    const int minimum = j < 4 ? field(s[j + 4], 0, 6) : field(s[j + 4], 4, 4) + 16 * field(s[j], 6, 2);
    for (int l = 0; l < 32; ++l) {
      const int code = field(codes[32 * (j / 2) + l], 4 * (j % 2), 4) + (FifthBit ? 16 * field(b[16 + l], j, 1) : 0);
      out[32 * j + l] = d * scale * code - e * minimum;
    }
  }
}

// 128 bytes of nibbles, 64 of upper bit pairs, a signed scale for each 16 weights, f16 scale.
void decode_q6_k(float* out, Block b) {
  const float d = half_at(b + 208);
  for (int i = 0; i < 256; ++i) {
    const int n = i / 128;
    const int r = i / 32 % 4;
    const int l = i % 32;
    const int code = field(b[64 * n + 32 * (r % 2) + l], 4 * (r / 2), 4) + 16 * field(b[128 + 32 * n + l], 2 * r, 2);
    out[i] = d * static_cast<std::int8_t>(b[192 + i / 16]) * (code - 32);
  }
}

// 32 weights whose nibbles index a table.
void look_up(float* out, float scale, const std::array<std::int8_t, 16>& values, Block codes) {
  for (int i = 0; i < 32; ++i) out[i] = scale * values[nibble(codes, i)];
}

// f16 scale, 16 bytes of nibbles.
void decode_iq4_nl(float* out, Block b) { look_up(out, half_at(b), iq4_values, b + 2); }

// f16 scale, a 6-bit scale for each 32 weights as 2 bytes of upper pairs and 4 of nibbles, 128 bytes of nibbles.
void decode_iq4_xs(float* out, Block b) {
  for (int j = 0; j < 8; ++j) {
    const int scale = field(b[4 + j / 2], 4 * (j % 2), 4) + 16 * field(read<std::uint16_t>(b + 2), 2 * j, 2) - 32;
    look_up(out + 32 * j, half_at(b) * scale, iq4_values, b + 8 + 16 * j);
  }
}

// An exponent with a bias of 127, 16 bytes of nibbles. The table's values are doubled.
void decode_mxfp4(float* out, Block b) { look_up(out, std::ldexp(1.0F, b[0] - 128), mxfp4_values, b + 1); }

// Eight weights: a byte of `magnitudes` each, negative where `signs` has a bit.
void spread(float* out, float scale, std::uint64_t magnitudes, unsigned signs) {
  for (int i = 0; i < 8; ++i) {
    out[i] = scale * static_cast<std::uint8_t>(magnitudes >> (8 * i)) * (1 - 2 * field(signs, i, 1));
  }
}
std::uint64_t join(std::uint32_t first, std::uint32_t second) { return first | std::uint64_t{second} << 32; }
// Some types store seven signs of eight. The eighth makes the count of negative weights even.
unsigned with_eighth_sign(unsigned seven) { return seven | std::popcount(seven) << 7; }

// f16 scale, then for each 32 weights 4 bytes of grid indices, four times 7 sign bits and a 4-bit scale.
void decode_iq2_xxs(float* out, Block b) {
  for (int k = 0; k < 32; ++k) {
    const Block group = b + 2 + 8 * (k / 4);
    const auto word = read<std::uint32_t>(group + 4);
    spread(out + 8 * k, half_at(b) * (2 * field(word, 28, 4) + 1) / 8, iq2_xxs_grid[group[k % 4]],
           with_eighth_sign(field(word, 7 * (k % 4), 7)));
  }
}

// f16 scale, then for each 8 weights a 9-bit grid index and 7 sign bits, then a nibble of scale for each 16.
void decode_iq2_xs(float* out, Block b) {
  for (int k = 0; k < 32; ++k) {
    const auto word = read<std::uint16_t>(b + 2 + 2 * k);
    const float scale = half_at(b) * (2 * field(b[66 + k / 4], 4 * (k / 2 % 2), 4) + 1) / 8;
    spread(out + 8 * k, scale, iq2_xs_grid[field(word, 0, 9)], with_eighth_sign(field(word, 9, 7)));
  }
}

// f16 scale, 32 bytes of grid indices, 32 of signs, 8 of the indices' upper bit pairs, a nibble of scale for each 16.
void decode_iq2_s(float* out, Block b) {
  for (int k = 0; k < 32; ++k) {
    const float scale = half_at(b) * (2 * field(b[74 + k / 4], 4 * (k / 2 % 2), 4) + 1) / 8;
    spread(out + 8 * k, scale, iq2_s_grid[b[2 + k] + 256 * field(b[66 + k / 4], 2 * (k % 4), 2)], b[34 + k]);
  }
}

// f16 scale, 64 bytes of grid indices, then for each 32 weights four times 7 sign bits and a 4-bit scale.
void decode_iq3_xxs(float* out, Block b) {
  for (int k = 0; k < 32; ++k) {
    const auto word = read<std::uint32_t>(b + 66 + 4 * (k / 4));
    const unsigned signs = with_eighth_sign(field(word, 7 * (k % 4), 7));
    spread(out + 8 * k, half_at(b) * (2 * field(word, 28, 4) + 1) / 4,
           join(iq3_xxs_grid[b[2 + 2 * k]], iq3_xxs_grid[b[3 + 2 * k]]), signs);
  }
}

// f16 scale, 64 bytes of grid indices, 8 of the indices' ninth bits, 32 of signs, a nibble of scale for each 32.
void decode_iq3_s(float* out, Block b) {
  const auto point = [b](int i) { return iq3_s_grid[b[2 + i] + 256 * field(b[66 + i / 8], i % 8, 1)]; };
  for (int k = 0; k < 32; ++k) {
    const float scale = half_at(b) * (2 * field(b[106 + k / 8], 4 * (k / 4 % 2), 4) + 1);
    spread(out + 8 * k, scale, join(point(2 * k), point(2 * k + 1)), b[74 + k]);
  }
}

constexpr std::array formats = {
    WeightFormat{WeightType::f32, "F32", 1, 4, decode_f32},
    WeightFormat{WeightType::f16, "F16", 1, 2, decode_f16},
    WeightFormat{WeightType::bf16, "BF16", 1, 2, decode_bf16},
    WeightFormat{WeightType::q8_0, "Q8_0", 32, 34, decode_q8_0},
    WeightFormat{WeightType::q4_0, "Q4_0", 32, 18, decode_q4_0},
    WeightFormat{WeightType::q4_1, "Q4_1", 32, 20, decode_q4_1},
    WeightFormat{WeightType::q5_0, "Q5_0", 32, 22, decode_q5_0},
    WeightFormat{WeightType::q5_1, "Q5_1", 32, 24, decode_q5_1},
    WeightFormat{WeightType::q2_k, "Q2_K", 256, 84, decode_q2_k},
    WeightFormat{WeightType::q3_k, "Q3_K", 256, 110, decode_q3_k},
    WeightFormat{WeightType::q4_k, "Q4_K", 256, 144, decode_q4_or_q5_k<false>},
    WeightFormat{WeightType::q5_k, "Q5_K", 256, 176, decode_q4_or_q5_k<true>},
    WeightFormat{WeightType::q6_k, "Q6_K", 256, 210, decode_q6_k},
    WeightFormat{WeightType::iq2_xxs, "IQ2_XXS", 256, 66, decode_iq2_xxs},
    WeightFormat{WeightType::iq2_xs, "IQ2_XS", 256, 74, decode_iq2_xs},
    WeightFormat{WeightType::iq2_s, "IQ2_S", 256, 82, decode_iq2_s},
    WeightFormat{WeightType::iq3_xxs, "IQ3_XXS", 256, 98, decode_iq3_xxs},
    WeightFormat{WeightType::iq3_s, "IQ3_S", 256, 110, decode_iq3_s},
    WeightFormat{WeightType::iq4_xs, "IQ4_XS", 256, 136, decode_iq4_xs},
    WeightFormat{WeightType::iq4_nl, "IQ4_NL", 32, 18, decode_iq4_nl},
    WeightFormat{WeightType::mxfp4, "MXFP4", 32, 17, decode_mxfp4},
};
}  // namespace

std::span<const WeightFormat> weight_formats() { return formats; }

const WeightFormat* find_format(std::uint32_t id) {
  const auto* found = std::ranges::find(formats, WeightType{id}, &WeightFormat::type);
  return found == formats.end() ? nullptr : found;
}

const WeightFormat& format_of(WeightType type) { return *find_format(static_cast<std::uint32_t>(type)); }

void decode(std::span<float> weights, WeightType type, const std::byte* blocks) {
  const WeightFormat& format = format_of(type);
  const auto* block = reinterpret_cast<Block>(blocks);
  for (std::size_t i = 0; i < weights.size(); i += format.block_weights, block += format.block_bytes) {
    format.decode_block(&weights[i], block);
  }
}
}  // namespace kernels
