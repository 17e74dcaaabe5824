#include "kernels/cpu/kv_page.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/cpu/int8/product.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/vector_ops.h"
#include "kernels/half.h"
#include "kernels/kv_plane.h"

namespace kernels::cpu {
namespace {
// An infinity would turn the zero weight of a masked position into NaN.
std::uint16_t to_finite_half(float value) { return to_half(std::clamp(value, -65504.0F, 65504.0F)); }

// Replaces the group by its codes, and gives its scale.
std::uint16_t quantize_group(std::span<float> group, KvType type) {
  const float extreme = std::ranges::max(group, {}, [](float x) { return std::abs(x); });
  const float lowest = type == KvType::q8_0 ? -127 : -8;
  const float highest = type == KvType::q8_0 ? 127 : 7;
  // A q8_0 scale is never negative, so that neither is a weight that takes it over.
  const std::uint16_t scale = to_finite_half(type == KvType::q8_0 ? std::abs(extreme) / highest : extreme / lowest);
  const float factor = from_half(scale) == 0 ? 0 : 1 / from_half(scale);
  // Adding 1.5 · 2²³ leaves no bits for a fraction.
  for (float& x : group) x = (std::min(highest, std::max(lowest, x * factor)) + 0x1.8p23F) - 0x1.8p23F;
  return scale;
}

// `place(dimension)` gives the index of a value in the plane.
template <KvType Kv>
void write_values(std::byte* plane, std::span<const float> values, auto place) {
  for (std::size_t dimension = 0; dimension < values.size(); ++dimension) {
    const std::size_t index = place(dimension);
    const float x = values[dimension];
    if constexpr (Kv == KvType::f32) {
      reinterpret_cast<float*>(plane)[index] = x;
    } else if constexpr (Kv == KvType::f16) {
      reinterpret_cast<std::uint16_t*>(plane)[index] = to_finite_half(x);
    } else if constexpr (Kv == KvType::q8_0) {
      reinterpret_cast<std::int8_t*>(plane)[index] = static_cast<std::int8_t>(x);
    } else {
      std::byte& pair = plane[index / strip_width * 8 + index % 8];
      const int shift = index % strip_width < 8 ? 0 : 4;
      pair = (pair & std::byte(0xf0 >> shift)) | std::byte((static_cast<int>(x) + 8) << shift);
    }
  }
}

void store_vector(std::byte* plane, const PageLayout& layout, std::size_t slot, const float* source,
                  std::size_t sharing_a_scale, auto place) {
  thread_local Scratch<float> scratch;
  const std::span<float> values(scratch.reserve(layout.head_size), layout.head_size);
  std::copy_n(source, values.size(), values.begin());
  if (layout.quantized()) {
    hadamard(values.data(), values.size());
    auto* scales = reinterpret_cast<std::uint16_t*>(plane + layout.scales_offset) + slot;
    for (std::size_t first = 0; first < values.size(); first += sharing_a_scale, scales += page_tokens) {
      *scales = quantize_group(values.subspan(first, sharing_a_scale), layout.type);
    }
  }
  switch (layout.type) {
    case KvType::f32:
      return write_values<KvType::f32>(plane, values, place);
    case KvType::f16:
      return write_values<KvType::f16>(plane, values, place);
    case KvType::q8_0:
      return write_values<KvType::q8_0>(plane, values, place);
    case KvType::q4_0:
      return write_values<KvType::q4_0>(plane, values, place);
  }
}
}  // namespace

PageLayout::PageLayout(const KvShape& shape)
    : type(shape.type),
      head_size(shape.head_size),
      group_size(KvPlane(shape).group_size),
      line_bytes(strip_width * bits_of(type) / 8),
      scales_offset(KvPlane(shape).scales_offset),
      plane_bytes(KvPlane(shape).bytes),
      in_quads(type == KvType::q8_0 && group_size == cpu::group_size && find_int8_kernels()) {}

void store_token(const KvLayer& cache, std::size_t position, std::size_t head, const float* key, const float* value) {
  const PageLayout layout(cache.shape);
  const std::size_t page = position / page_tokens;
  const std::size_t slot = position % page_tokens;
  const std::size_t size = layout.head_size;
  std::byte* keys = layout.keys(cache, page, head);
  std::byte* values = layout.values(cache, page, head);
  if (layout.in_quads) {
    store_vector(keys, layout, slot, key, layout.group_size,
                 [=](std::size_t dimension) { return place_in_quads(slot, dimension, size); });
    store_vector(values, layout, slot, value, size,
                 [=](std::size_t dimension) { return place_in_quads(dimension, slot, page_tokens); });
    return;
  }
  store_vector(keys, layout, slot, key, layout.group_size, [=](std::size_t dimension) {
    return (slot / strip_width * size + dimension) * strip_width + slot % strip_width;
  });
  store_vector(values, layout, slot, value, layout.group_size, [=](std::size_t dimension) {
    return (dimension / strip_width * page_tokens + slot) * strip_width + dimension % strip_width;
  });
}
}  // namespace kernels::cpu
