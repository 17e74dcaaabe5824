#include "kernels/cpu/attention_tile.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/cpu/kv_page.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/vector_ops.h"
#include "support/round_up.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention_tile.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
namespace {
constexpr std::size_t vectors = strip_width / lane_count;
constexpr float no_score = std::numeric_limits<float>::lowest();

// The columns of a strip's line from `column` on, before scaling.
template <KvType Kv>
HWY_INLINE Floats load_columns(const std::byte* line, std::size_t column) {
  const hn::RebindToSigned<FloatTag> integers;
  if constexpr (Kv == KvType::f32) {
    return load(reinterpret_cast<const float*>(line) + column);
  } else if constexpr (Kv == KvType::f16) {
    return load_widened<hwy::float16_t>(line + 2 * column);
  } else if constexpr (Kv == KvType::q8_0) {
    const auto codes =
        hn::LoadU(hn::Rebind<std::int8_t, FloatTag>(), reinterpret_cast<const std::int8_t*>(line) + column);
    return hn::ConvertTo(floats, hn::PromoteTo(integers, codes));
  } else {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(line) + column % 8;
    const hn::Rebind<std::uint8_t, FloatTag> narrow;
#if HWY_MAX_BYTES > 32
    const hn::Half<decltype(narrow)> half;
    const auto pairs = hn::LoadU(half, bytes);
    const auto nibbles = hn::Combine(narrow, hn::ShiftRight<4>(pairs), hn::And(pairs, hn::Set(half, 15)));
#else
    const auto pairs = hn::LoadU(narrow, bytes);
    const auto nibbles = column < 8 ? hn::And(pairs, hn::Set(narrow, 15)) : hn::ShiftRight<4>(pairs);
#endif
    return hn::ConvertTo(floats, hn::PromoteTo(integers, nibbles)) - splat(8);
  }
}

template <KvType Kv>
constexpr bool scaled = Kv == KvType::q8_0 || Kv == KvType::q4_0;

// One strip of positions, as floats [dimension][position].
template <KvType Kv>
void decode_keys(float* out, const PageLayout layout, const std::byte* plane, std::size_t first_slot) {
  const std::byte* line = plane + first_slot / strip_width * layout.head_size * layout.line_bytes;
  const std::byte* scales = plane + layout.scales_offset + 2 * first_slot;
  for (std::size_t first = 0; first < layout.head_size; first += layout.group_size, scales += 2 * page_tokens) {
    Floats scale[vectors];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) {
      scale[v] = scaled<Kv> ? load_widened<hwy::float16_t>(scales + 2 * v * lane_count) : splat(1);
    }
    for (std::size_t i = 0; i < layout.group_size; ++i, line += layout.line_bytes, out += strip_width) {
      hwy::Prefetch(line + layout.plane_bytes);  // The page's values, which come next.
#pragma GCC unroll 4
      for (std::size_t v = 0; v < vectors; ++v)
        store(out + v * lane_count, load_columns<Kv>(line, v * lane_count) * scale[v]);
    }
  }
}

// One strip of dimensions, as floats [position][dimension]. `upcoming` is the plane to fetch meanwhile.
template <KvType Kv>
void decode_values(float* out, const PageLayout layout, const std::byte* plane, std::size_t first_dimension,
                   std::size_t slots, const std::byte* upcoming) {
  const std::byte* line = plane + first_dimension / strip_width * page_tokens * layout.line_bytes;
  const std::byte* stored_scales =
      plane + layout.scales_offset + 2 * (first_dimension / layout.group_size) * page_tokens;
  float scales[page_tokens];
  for (std::size_t slot = 0; slot < page_tokens; slot += lane_count) {
    store(scales + slot, scaled<Kv> ? load_widened<hwy::float16_t>(stored_scales + 2 * slot) : splat(1));
  }
  for (std::size_t slot = 0; slot < slots; ++slot, line += layout.line_bytes, out += strip_width) {
    hwy::Prefetch(upcoming + (line - plane));
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) {
      store(out + v * lane_count, load_columns<Kv>(line, v * lane_count) * splat(scales[slot]));
    }
  }
}

// out[r] = out[r] · keep[r] + Σ_i in[r][i] · strip[i], in the order of i. Without `keep`, out starts from zero.
template <std::size_t RowCount>
HWY_NOINLINE void multiply_rows(Rows out, Rows in, const float* strip, const float* keep) {
  Floats sums[RowCount * vectors];
#pragma GCC unroll 24
  for (std::size_t n = 0; n < RowCount * vectors; ++n) {
    sums[n] = keep ? load(out[n / vectors] + n % vectors * lane_count) * splat(keep[n / vectors]) : splat(0);
  }
#pragma GCC unroll 2
  for (std::size_t i = 0; i < in.width; ++i, strip += strip_width) {
#pragma GCC unroll 24
    for (std::size_t n = 0; n < RowCount * vectors; ++n) {
      sums[n] = hn::MulAdd(splat(in[n / vectors][i]), load(strip + n % vectors * lane_count), sums[n]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t n = 0; n < RowCount * vectors; ++n) store(out[n / vectors] + n % vectors * lane_count, sums[n]);
}

HWY_INLINE void multiply_strip(Rows out, Rows in, const float* strip, const float* keep) {
  // Six rows' sums fill AVX2's registers; fewer than eight sums cannot hide the latency of a multiply-add.
  constexpr std::size_t most = vectors == 1 ? 8 : 6;
  static constexpr decltype(&multiply_rows<1>) by_rows[] = {multiply_rows<1>, multiply_rows<2>, multiply_rows<3>,
                                                            multiply_rows<4>, multiply_rows<5>, multiply_rows<6>,
                                                            multiply_rows<7>, multiply_rows<8>};
  for (std::size_t first = 0; first < in.count;) {
    const std::size_t left = in.count - first;
    const std::size_t rows = left <= most ? left : std::min(most, (left + 1) / 2);
    by_rows[rows - 1](out.slice(first, rows), in.slice(first, rows), strip, keep ? keep + first : nullptr);
    first += rows;
  }
}

// e^x to four digits, for x from −80 to 0.
HWY_INLINE Floats rough_exp(Floats x) {
  const hn::RebindToSigned<FloatTag> integers;
  const Floats rounder = splat(0x1.8p23F);  // Adding it leaves a whole number in the low bits.
  const Floats whole = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder);
  const Floats rest = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder - whole);
  const Floats power =
      hn::MulAdd(hn::MulAdd(hn::MulAdd(splat(0.05501F), rest, splat(0.24221F)), rest, splat(0.69328F)), rest, splat(1));
  return hn::BitCast(floats, hn::BitCast(integers, power) + hn::ShiftLeft<23>(hn::BitCast(integers, whole)));
}

// Turns `count` scores into weights, and updates the running maximum and total. Gives the factor by which the earlier
// sums shrink. Weights that are about to be rounded come with `scales`, and are multiplied by them.
HWY_INLINE float fold_scores(float* scores, std::size_t seen, std::size_t count, float& largest, float& total,
                             const float* scales = nullptr) {
  std::fill(scores + seen, scores + count, no_score);
  Floats top = splat(largest);
  for (std::size_t i = 0; i < count; i += 2 * lane_count)
    top = hn::Max(top, hn::Max(load(scores + i), load(scores + i + lane_count)));
  top = hn::MaxOfLanes(floats, top);
  Floats sum = splat(0);
  for (std::size_t i = 0; i < count; i += lane_count) {
    // Weights too small to matter become zero, before they can be denormal and slow.
    const Floats below = load(scores + i) - top;
    const Floats bounded = hn::Max(below, splat(-50));
    const Floats weights =
        hn::IfThenZeroElse(below < splat(-50), scales ? rough_exp(bounded) : hn::Exp(floats, bounded));
    sum += keeping_nan(load(scores + i), weights);
    store(scores + i, scales ? weights * load(scales + i) : weights);
  }
  const float keep = hn::GetLane(top) == largest ? 1 : std::exp(largest - hn::GetLane(top));
  largest = hn::GetLane(top);
  total = total * keep + sum_of(sum);
  return keep;
}

template <KvType Kv>
void attend_pages(const AttentionTile& tile) {
  const PageLayout layout(tile.cache->shape);
  const std::size_t size = layout.head_size;
  const std::size_t count = tile.queries.count;
  thread_local Scratch<float> scratch;
  float* strip = scratch.reserve(strip_width * std::max(size, page_tokens));
  HWY_ALIGN float score_values[tile_queries * page_tokens];
  float keep[tile_queries];
  const Rows scores{score_values, count, page_tokens};

  for (std::size_t start = tile.first_position; start < tile.end_position; start += page_tokens) {
    const std::size_t page = start / page_tokens;
    const std::size_t slots = std::min(page_tokens, tile.end_position - start);
    const std::byte* keys = layout.keys(*tile.cache, page, tile.kv_head);
    const std::byte* values = layout.values(*tile.cache, page, tile.kv_head);
    const std::byte* upcoming = layout.keys(*tile.cache, page + (start + slots < tile.end_position), tile.kv_head);
    for (std::size_t slot = 0; slot < slots; slot += strip_width) {
      decode_keys<Kv>(strip, layout, keys, slot);
      multiply_strip(scores.columns(slot, strip_width), tile.queries, strip, nullptr);
    }
    for (std::size_t q = 0; q < count; ++q) {
      const std::size_t seen = std::clamp(tile.visible[q], start, start + slots) - start;
      keep[q] = fold_scores(scores[q], seen, page_tokens, tile.partials[q][size], tile.partials[q][size + 1]);
    }
    for (std::size_t dimension = 0; dimension < size; dimension += strip_width) {
      decode_values<Kv>(strip, layout, values, dimension, slots, upcoming);
      multiply_strip(tile.partials.columns(dimension, strip_width), scores.columns(0, slots), strip, keep);
    }
  }
}

// Both products are in int8, a block of positions at a time.
void attend_quads(const AttentionTile& tile, const PageLayout& layout) {
  constexpr std::size_t block_pages = block_size / page_tokens;
  const Int8Kernels& int8 = *find_int8_kernels();
  const std::size_t size = layout.head_size;
  const std::size_t count = tile.queries.count;
  const std::size_t last_page = (tile.end_position - 1) / page_tokens;
  HWY_ALIGN float score_values[tile_queries * (block_size + 16)];
  HWY_ALIGN float value_scales[block_size];
  InputBlock weights[tile_queries];
  const Rows scores{score_values, count, block_size, block_size + 16};

  for (std::size_t start = tile.first_position; start < tile.end_position; start += block_size) {
    const std::size_t slots = std::min(block_size, tile.end_position - start);
    std::array<const std::byte*, block_pages> values{};
    std::array<const std::byte*, block_pages> upcoming{};
    for (std::size_t i = 0; i < block_pages; ++i) {
      const std::size_t page = std::min(start / page_tokens + i, last_page);
      values[i] = layout.values(*tile.cache, page, tile.kv_head);
      upcoming[i] = layout.keys(*tile.cache, std::min(page + block_pages, last_page), tile.kv_head);
      const std::size_t first = i * page_tokens;
      if (first >= slots) continue;
      int8.attention.score(scores.columns(first, page_tokens), layout.keys(*tile.cache, page, tile.kv_head), size,
                           std::min(page_tokens, slots - first), tile.rounded, values[i]);
      for (std::size_t slot = 0; slot < page_tokens; slot += lane_count)
        store(value_scales + first + slot, load_widened<hwy::float16_t>(values[i] + layout.scales_offset + 2 * slot));
    }
    const std::size_t width = support::round_up(slots, group_size);
    for (std::size_t q = 0; q < count; ++q) {
      float* sums = tile.partials[q];
      const std::size_t seen = std::clamp(tile.visible[q], start, start + slots) - start;
      if (const float keep = fold_scores(scores[q], seen, width, sums[size], sums[size + 1], value_scales); keep != 1)
        cpu::scale(sums, keep, size);
      std::fill(scores[q] + width, scores[q] + block_size, 0.0F);
      int8.attention.round_weights(weights[q], scores[q]);
    }
    int8.attention.weigh(tile.partials.columns(0, size), values, slots, weights, upcoming);
  }
}
}  // namespace

void attend_tile(const AttentionTile& tile) {
  const PageLayout layout(tile.cache->shape);
  for (std::size_t q = 0; q < tile.queries.count; ++q) {
    std::fill_n(tile.partials[q], layout.head_size + 2, 0.0F);
    tile.partials[q][layout.head_size] = no_score;
  }
  if (layout.in_quads) return attend_quads(tile, layout);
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
