// How the CPU lays out keys and values in a page, and how a token is written there.
#pragma once

#include <cstddef>

#include "kernels/kernels.h"

namespace kernels::cpu {
// Attention multiplies strips of this many columns: positions for the keys, dimensions for the values.
inline constexpr std::size_t strip_width = 16;

// For each head a page holds a plane of keys, as [strip of positions][dimension][position], and a plane of values, as
// [strip of dimensions][position][dimension]. With an integer type each plane ends with its f16 scales, as
// [group of dimensions][position]. In q4_0, byte i of a strip's line holds columns i and i + 8.
//
// Where the int8 product can read them, q8_0 planes are in quads: each column of a line has four neighbours of the
// other axis. A value then has one scale for all its dimensions, so that its weight can take that over.
struct PageLayout {
  explicit PageLayout(const KvShape& shape);

  [[nodiscard]] bool quantized() const { return type == KvType::q8_0 || type == KvType::q4_0; }
  [[nodiscard]] std::byte* keys(const KvLayer& cache, std::size_t page, std::size_t head) const {
    return cache.pages[page] + cache.offset + 2 * head * plane_bytes;
  }
  [[nodiscard]] std::byte* values(const KvLayer& cache, std::size_t page, std::size_t head) const {
    return keys(cache, page, head) + plane_bytes;
  }

  KvType type;
  std::size_t head_size;
  std::size_t group_size;  // Dimensions that share a scale.
  std::size_t line_bytes;  // Of one line of a strip.
  std::size_t scales_offset;
  std::size_t plane_bytes;
  bool in_quads;
};

// In a plane whose columns are `depth` long.
[[nodiscard]] constexpr std::size_t place_in_quads(std::size_t column, std::size_t at, std::size_t depth) {
  return (column / strip_width * depth + at / 4 * 4) * strip_width + column % strip_width * 4 + at % 4;
}

// Two threads may write different positions only if they lie in different pages or heads.
void store_token(const KvLayer& cache, std::size_t position, std::size_t head, const float* key, const float* value);
}  // namespace kernels::cpu
