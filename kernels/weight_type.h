// The formats in which weights are stored. A row of a matrix is a run of blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace kernels {
// The values are GGUF's type ids.
enum class WeightType : std::uint32_t {
  f32 = 0,
  f16 = 1,
  q4_0 = 2,
  q4_1 = 3,
  q5_0 = 6,
  q5_1 = 7,
  q8_0 = 8,
  q2_k = 10,
  q3_k = 11,
  q4_k = 12,
  q5_k = 13,
  q6_k = 14,
  iq2_xxs = 16,
  iq2_xs = 17,
  iq3_xxs = 18,
  iq4_nl = 20,
  iq3_s = 21,
  iq2_s = 22,
  iq4_xs = 23,
  bf16 = 30,
  mxfp4 = 39,
};

struct WeightFormat {
  WeightType type;
  std::string_view name;
  std::size_t block_weights;
  std::size_t block_bytes;
  void (*decode_block)(float* weights, const std::uint8_t* block);

  [[nodiscard]] std::size_t bytes(std::size_t weights) const { return weights / block_weights * block_bytes; }
};

[[nodiscard]] std::span<const WeightFormat> weight_formats();
[[nodiscard]] const WeightFormat& format_of(WeightType type);
// Null for a type id that we cannot decode.
[[nodiscard]] const WeightFormat* find_format(std::uint32_t id);

// `weights` holds a whole number of blocks.
void decode(std::span<float> weights, WeightType type, const std::byte* blocks);
}  // namespace kernels
