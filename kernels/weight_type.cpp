#include "kernels/weight_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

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

// f16 scale, 32 signed bytes.
void decode_q8_0(float* out, Block b) {
  const float d = half_at(b);
  for (int i = 0; i < 32; ++i) out[i] = d * static_cast<std::int8_t>(b[2 + i]);
}

// f16 scale, f16 scale of the minimums, 12 bytes of 6-bit scales and minimums, the fifth bits if any, the nibbles.
template <bool kFifthBit>
void decode_q4_or_q5_k(float* out, Block b) {
  const float d = half_at(b);
  const float e = half_at(b + 2);
  const Block s = b + 4;
  const Block codes = b + (kFifthBit ? 48 : 16);
  for (int j = 0; j < 8; ++j) {
    const int scale = j < 4 ? field(s[j], 0, 6) : field(s[j + 4], 0, 4) + 16 * field(s[j - 4], 6, 2);
    const int minimum = j < 4 ? field(s[j + 4], 0, 6) : field(s[j + 4], 4, 4) + 16 * field(s[j], 6, 2);
    for (int l = 0; l < 32; ++l) {
      const int code = field(codes[32 * (j / 2) + l], 4 * (j % 2), 4) + (kFifthBit ? 16 * field(b[16 + l], j, 1) : 0);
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

constexpr std::array kFormats = {
    WeightFormat{WeightType::f32, "F32", 1, 4, decode_f32},
    WeightFormat{WeightType::f16, "F16", 1, 2, decode_f16},
    WeightFormat{WeightType::bf16, "BF16", 1, 2, decode_bf16},
    WeightFormat{WeightType::q8_0, "Q8_0", 32, 34, decode_q8_0},
    WeightFormat{WeightType::q4_0, "Q4_0", 32, 18, decode_q4_0},
    WeightFormat{WeightType::q5_0, "Q5_0", 32, 22, decode_q5_0},
    WeightFormat{WeightType::q4_k, "Q4_K", 256, 144, decode_q4_or_q5_k<false>},
    WeightFormat{WeightType::q5_k, "Q5_K", 256, 176, decode_q4_or_q5_k<true>},
    WeightFormat{WeightType::q6_k, "Q6_K", 256, 210, decode_q6_k},
};
}  // namespace

std::span<const WeightFormat> weight_formats() { return kFormats; }

const WeightFormat* find_format(std::uint32_t id) {
  const auto* found = std::ranges::find(kFormats, WeightType{id}, &WeightFormat::type);
  return found == kFormats.end() ? nullptr : found;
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
