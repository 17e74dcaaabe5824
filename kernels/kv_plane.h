// The size of keys and values in a page, which is the same for every back end. Each orders them in its own way.
#pragma once

#include <cstddef>

#include "kernels/kernels.h"

namespace kernels {
[[nodiscard]] constexpr std::size_t bits_of(KvType type) {
  if (type == KvType::f32) return 32;
  if (type == KvType::f16) return 16;
  return type == KvType::q8_0 ? 8 : 4;
}

// Of the keys, or the values, of one head in one page: all the codes, then for an integer type their f16 scales.
struct KvPlane {
  constexpr explicit KvPlane(const KvShape& shape)
      : group_size(shape.head_size % 32 == 0 ? 32 : head_size_step),
        scales_offset(page_tokens * shape.head_size * bits_of(shape.type) / 8),
        bytes(scales_offset + (bits_of(shape.type) <= 8 ? 2 * page_tokens * shape.head_size / group_size : 0)) {}

  std::size_t group_size;  // Dimensions that share a scale.
  std::size_t scales_offset;
  std::size_t bytes;
};

// Of one layer.
[[nodiscard]] constexpr std::size_t kv_page_bytes(const KvShape& shape) {
  return 2 * shape.heads * KvPlane(shape).bytes;
}
}  // namespace kernels
