#include "kernels/cpu/attention_tile.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/cpu/kv_page.h"
#include "kernels/cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention_tile.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
namespace {
constexpr std::size_t kVectors = kStripWidth / kLanes;
constexpr float kNoScore = std::numeric_limits<float>::lowest();

// The columns of a strip's line from `column` on, before scaling.
template <KvType kType>
HWY_INLINE Floats load_columns(const std::byte* line, std::size_t column) {
  const hn::RebindToSigned<FloatTag> integers;
  if constexpr (kType == KvType::f32) {
    return load(reinterpret_cast<const float*>(line) + column);
  } else if constexpr (kType == KvType::f16) {
    return load_widened<hwy::float16_t>(line + 2 * column);
  } else if constexpr (kType == KvType::q8_0) {
    const auto codes =
        hn::LoadU(hn::Rebind<std::int8_t, FloatTag>(), reinterpret_cast<const std::int8_t*>(line) + column);
    return hn::ConvertTo(kFloats, hn::PromoteTo(integers, codes));
  } else {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(line) + column % 8;
    const auto pairs = hn::PromoteTo(integers, hn::LoadU(hn::Rebind<std::uint8_t, FloatTag>(), bytes));
    return hn::ConvertTo(kFloats, column < 8 ? hn::And(pairs, hn::Set(integers, 15)) : hn::ShiftRight<4>(pairs)) -
           splat(8);
  }
}

template <KvType kType>
constexpr bool kScaled = kType == KvType::q8_0 || kType == KvType::q4_0;

// One strip of positions, as floats [dimension][position].
template <KvType kType>
void decode_keys(float* out, const PageLayout layout, const std::byte* plane, std::size_t first_slot) {
  const std::byte* line = plane + first_slot / kStripWidth * layout.head_size * layout.line_bytes;
  const std::byte* scales = plane + layout.scales_offset + 2 * first_slot;
  for (std::size_t first = 0; first < layout.head_size; first += layout.group_size, scales += 2 * kPageTokens) {
    Floats scale[kVectors];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      scale[v] = kScaled<kType> ? load_widened<hwy::float16_t>(scales + 2 * v * kLanes) : splat(1);
    }
    for (std::size_t i = 0; i < layout.group_size; ++i, line += layout.line_bytes, out += kStripWidth) {
      hwy::Prefetch(line + layout.plane_bytes);  // The page's values, which come next.
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v)
        store(out + v * kLanes, load_columns<kType>(line, v * kLanes) * scale[v]);
    }
  }
}

// One strip of dimensions, as floats [position][dimension]. `upcoming` is the plane to fetch meanwhile.
template <KvType kType>
void decode_values(float* out, const PageLayout layout, const std::byte* plane, std::size_t first_dimension,
                   std::size_t slots, const std::byte* upcoming) {
  const std::byte* line = plane + first_dimension / kStripWidth * kPageTokens * layout.line_bytes;
  const std::byte* stored_scales =
      plane + layout.scales_offset + 2 * (first_dimension / layout.group_size) * kPageTokens;
  float scales[kPageTokens];
  for (std::size_t slot = 0; slot < kPageTokens; slot += kLanes) {
    store(scales + slot, kScaled<kType> ? load_widened<hwy::float16_t>(stored_scales + 2 * slot) : splat(1));
  }
  for (std::size_t slot = 0; slot < slots; ++slot, line += layout.line_bytes, out += kStripWidth) {
    hwy::Prefetch(upcoming + (line - plane));
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      store(out + v * kLanes, load_columns<kType>(line, v * kLanes) * splat(scales[slot]));
    }
  }
}

// out[r] = out[r] · keep[r] + Σ_i in[r][i] · strip[i], in the order of i. Without `keep`, out starts from zero.
template <std::size_t kRows>
HWY_NOINLINE void multiply_rows(Rows out, Rows in, const float* strip, const float* keep) {
  Floats sums[kRows * kVectors];
#pragma GCC unroll 24
  for (std::size_t n = 0; n < kRows * kVectors; ++n) {
    sums[n] = keep ? load(out[n / kVectors] + n % kVectors * kLanes) * splat(keep[n / kVectors]) : splat(0);
  }
#pragma GCC unroll 2
  for (std::size_t i = 0; i < in.width; ++i, strip += kStripWidth) {
#pragma GCC unroll 24
    for (std::size_t n = 0; n < kRows * kVectors; ++n) {
      sums[n] = hn::MulAdd(splat(in[n / kVectors][i]), load(strip + n % kVectors * kLanes), sums[n]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t n = 0; n < kRows * kVectors; ++n) store(out[n / kVectors] + n % kVectors * kLanes, sums[n]);
}

HWY_INLINE void multiply_strip(Rows out, Rows in, const float* strip, const float* keep) {
  // Six rows' sums fill AVX2's registers; fewer than four cannot hide the latency of a multiply-add.
  static constexpr decltype(&multiply_rows<1>) kByRows[] = {multiply_rows<1>, multiply_rows<2>, multiply_rows<3>,
                                                            multiply_rows<4>, multiply_rows<5>, multiply_rows<6>};
  for (std::size_t first = 0; first < in.count;) {
    const std::size_t left = in.count - first;
    const std::size_t rows = left <= 6 ? left : std::min<std::size_t>(6, (left + 1) / 2);
    kByRows[rows - 1](out.slice(first, rows), in.slice(first, rows), strip, keep ? keep + first : nullptr);
    first += rows;
  }
}

// Turns one page's scores into weights, and updates the running maximum and total.
// Gives the factor by which the earlier pages' sums shrink.
HWY_INLINE float fold_scores(float* scores, std::size_t seen, float& largest, float& total) {
  std::fill(scores + seen, scores + kPageTokens, kNoScore);
  Floats top = splat(largest);
  for (std::size_t i = 0; i < kPageTokens; i += kLanes) top = hn::Max(top, load(scores + i));
  top = hn::MaxOfLanes(kFloats, top);
  Floats sum = splat(0);
  for (std::size_t i = 0; i < kPageTokens; i += kLanes) {
    // Weights too small to matter become zero, before they can be denormal and slow.
    const Floats below = load(scores + i) - top;
    const Floats weights = hn::IfThenZeroElse(below < splat(-50), hn::Exp(kFloats, hn::Max(below, splat(-50))));
    store(scores + i, weights);
    sum += weights;
  }
  const float keep = hn::GetLane(top) == largest ? 1 : std::exp(largest - hn::GetLane(top));
  largest = hn::GetLane(top);
  total = total * keep + sum_of(sum);
  return keep;
}

template <KvType kType>
void attend_pages(const AttentionTile& tile) {
  const PageLayout layout(tile.cache->shape);
  const std::size_t size = layout.head_size;
  const std::size_t count = tile.queries.count;
  thread_local Scratch<float> scratch;
  float* strip = scratch.reserve(kStripWidth * std::max(size, kPageTokens));
  HWY_ALIGN float score_values[kTileQueries * kPageTokens];
  float keep[kTileQueries];
  const Rows scores{score_values, count, kPageTokens};
  for (std::size_t q = 0; q < count; ++q) {
    std::fill_n(tile.partials[q], size + 2, 0.0F);
    tile.partials[q][size] = kNoScore;
  }

  for (std::size_t start = tile.first_position; start < tile.end_position; start += kPageTokens) {
    const std::size_t page = start / kPageTokens;
    const std::size_t slots = std::min(kPageTokens, tile.end_position - start);
    const std::byte* keys = layout.keys(*tile.cache, page, tile.kv_head);
    const std::byte* values = layout.values(*tile.cache, page, tile.kv_head);
    const std::byte* upcoming = layout.keys(*tile.cache, page + (start + slots < tile.end_position), tile.kv_head);
    for (std::size_t slot = 0; slot < slots; slot += kStripWidth) {
      decode_keys<kType>(strip, layout, keys, slot);
      multiply_strip(scores.columns(slot, kStripWidth), tile.queries, strip, nullptr);
    }
    for (std::size_t q = 0; q < count; ++q) {
      const std::size_t seen = std::clamp(tile.visible[q], start, start + slots) - start;
      keep[q] = fold_scores(scores[q], seen, tile.partials[q][size], tile.partials[q][size + 1]);
    }
    for (std::size_t dimension = 0; dimension < size; dimension += kStripWidth) {
      decode_values<kType>(strip, layout, values, dimension, slots, upcoming);
      multiply_strip(tile.partials.columns(dimension, kStripWidth), scores.columns(0, slots), strip, keep);
    }
  }
}
}  // namespace

void attend_tile(const AttentionTile& tile) {
  switch (tile.cache->shape.type) {
    case KvType::f32:
      return attend_pages<KvType::f32>(tile);
    case KvType::f16:
      return attend_pages<KvType::f16>(tile);
    case KvType::q8_0:
      return attend_pages<KvType::q8_0>(tile);
    case KvType::q4_0:
      return attend_pages<KvType::q4_0>(tile);
  }
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels::cpu {
HWY_EXPORT(attend_tile);
void attend_tile(const AttentionTile& tile) { HWY_DYNAMIC_DISPATCH(attend_tile)(tile); }
}  // namespace kernels::cpu
#endif
