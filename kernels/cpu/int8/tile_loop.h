// The tile loop. A strip of matrix rows is unpacked one block at a time into a panel, which stays in the first-level
// cache while every input row passes over it. A few input rows use each weight as it comes.
#pragma once

#include "kernels/cpu/int8/prefetch.h"

namespace kernels::cpu {
namespace {
constexpr std::size_t vectors = 2;
constexpr std::size_t strip_height = vectors * lane_count;
static_assert(strip_rows % strip_height == 0 && sizeof(Inputs) <= sizeof(InputBlock));

struct WeightGroup {
  Lanes quads[8];
  Floats factors[2];
  Floats offsets[2];
};
using Panel = WeightGroup[vectors][block_groups];
using StripSums = Floats[vectors];

HWY_INLINE const Inputs& inputs_of(const InputBlock& block) { return reinterpret_cast<const Inputs&>(block); }

template <class Type>
struct PanelSink {
  WeightGroup* groups;
  StripPrefetcher& prefetcher;

  HWY_INLINE void quad(int group, int i, Lanes codes) const { groups[group].quads[i] = codes; }
  HWY_INLINE void scale(int group, int part, Floats factor, Floats offset) const {
    groups[group].factors[part] = factor;
    if constexpr (Type::Dot::needs_offsets) groups[group].offsets[part] = offset;
    if (part == 0) prefetcher.tick();
  }
  HWY_INLINE void scale(int group, int part, Floats factor) const {
    scale(group, part, factor, factor * Type::code_of_zero);
  }
  HWY_INLINE void advance(int count) { groups += count; }
};

template <class Type, std::size_t RowCount>
struct DirectSink {
  const InputBlock* in;
  std::size_t first = 0;
  Floats totals[RowCount]{};
  typename Type::Dot dots[4][RowCount];

  HWY_INLINE void quad(int group, int i, Lanes codes) {
#pragma GCC unroll 4
    for (std::size_t r = 0; r < RowCount; ++r) dots[group][r].add_quad(i, codes, inputs_of(in[r]), first + group);
  }
  HWY_INLINE void scale(int group, int part, Floats factor, Floats offset) {
#pragma GCC unroll 4
    for (std::size_t r = 0; r < RowCount; ++r) {
      dots[group][r].add_part_to(totals[r], part, factor, offset, inputs_of(in[r]), first + group);
    }
  }
  HWY_INLINE void scale(int group, int part, Floats factor) { scale(group, part, factor, factor * Type::code_of_zero); }
  HWY_INLINE void advance(int count) { first += count; }
};

HWY_INLINE std::size_t groups_in(std::size_t block, std::size_t inputs) {
  return std::min(block_size, inputs - block * block_size) / group_size;
}

// Gives each lane its own stretch of neighbouring rows: memory serves a few long streams fastest.
template <class Type, std::size_t RowCount = direct_rows>
HWY_NOINLINE void multiply_in_streams(Rows out, const Matrix& weights, const InputTile& in) {
  if constexpr (RowCount > 1) {
    if (in.rows < RowCount) return multiply_in_streams<Type, RowCount - 1>(out, weights, in);
  }
  const std::size_t stretch = weights.outputs / lane_count;
  Blocks blocks(weights.data, stretch * weights.row_bytes());
  for (std::size_t i = 0; i < stretch; ++i) {
    Floats sums[RowCount]{};
    for (std::size_t block = 0; block * block_size < weights.inputs; ++block) {
      DirectSink<Type, RowCount> sink{in.blocks + block * RowCount};
      for (; sink.first < groups_in(block, weights.inputs); blocks.advance(Type::size_in_bytes)) {
        prefetch_next_blocks<Type::size_in_bytes>(blocks);
        Type::unpack(blocks, sink);
      }
#pragma GCC unroll 4
      for (std::size_t r = 0; r < RowCount; ++r) {
        sums[r] = multiply_add(sink.totals[r], each_float(inputs_of(sink.in[r]).scale), sums[r]);
      }
    }
    for (std::size_t r = 0; r < RowCount; ++r) {
      for (std::size_t lane = 0; lane < lane_count; ++lane) out[r][lane * stretch + i] = sums[r][lane];
    }
  }
}

// The prefetcher is copied here and below, so that it can live in registers.
template <class Type>
HWY_NOINLINE void unpack_panel(Panel& panel, std::size_t groups, const std::byte* first, std::size_t row_bytes,
                               StripPrefetcher& shared_prefetcher) {
  StripPrefetcher prefetcher = shared_prefetcher;
  for (std::size_t v = 0; v < vectors; ++v) {
    Blocks blocks(first + v * lane_count * row_bytes, row_bytes);
    for (PanelSink<Type> sink{panel[v], prefetcher}; sink.groups < panel[v] + groups;
         blocks.advance(Type::size_in_bytes)) {
      Type::unpack(blocks, sink);
    }
  }
  shared_prefetcher = prefetcher;
}

// Adds the product of a panel's first `groups` with one block of each of `count` input rows, `RowCount` at a time.
template <class Dot, std::size_t RowCount = rows_at_once>
HWY_NOINLINE void multiply_panel(StripSums* sums, const Panel& panel, std::size_t groups, const InputBlock* in,
                                 std::size_t count, StripPrefetcher& shared_prefetcher) {
  constexpr std::size_t sum_count = RowCount * vectors;
  constexpr int part_quads = 8 / Dot::parts;
  StripPrefetcher prefetcher = shared_prefetcher;
  for (; count >= RowCount; count -= RowCount, in += RowCount, sums += RowCount) {
    Floats totals[sum_count];
#pragma GCC unroll 8
    for (Floats& total : totals) total = Floats{};
    for (std::size_t g = 0; g < groups; ++g) {
      prefetcher.tick();
      Dot dots[sum_count];
#pragma GCC unroll 8
      for (int i = 0; i < 8; i += Dot::quads_at_once) {
#pragma GCC unroll 8
        for (std::size_t n = 0; n < sum_count; ++n) {
#pragma GCC unroll 2
          for (int k = i; k < i + Dot::quads_at_once; ++k) {
            dots[n].add_quad(k, panel[n % vectors][g].quads[k], inputs_of(in[n / vectors]), g);
          }
        }
        if ((i + Dot::quads_at_once) % part_quads != 0) continue;
        const int part = i / part_quads;
#pragma GCC unroll 8
        for (std::size_t n = 0; n < sum_count; ++n) {
          const WeightGroup& w = panel[n % vectors][g];
          dots[n].add_part_to(totals[n], part, w.factors[part], w.offsets[part], inputs_of(in[n / vectors]), g);
        }
      }
    }
#pragma GCC unroll 8
    for (std::size_t n = 0; n < sum_count; ++n) {
      Floats& sum = sums[n / vectors][n % vectors];
      sum = multiply_add(totals[n], each_float(inputs_of(in[n / vectors]).scale), sum);
    }
  }
  shared_prefetcher = prefetcher;
  if constexpr (RowCount > 1) {
    if (count > 0) multiply_panel<Dot, RowCount - 1>(sums, panel, groups, in, count, shared_prefetcher);
  }
}

template <class Type>
void multiply(Rows out, const Matrix& weights, const InputTile& in, const std::byte* upcoming) {
  if (in.rows <= direct_rows) {
    // Stretches of an even number of rows often lie whole pages apart, and then all lanes share one cache set.
    const std::size_t most = weights.outputs - lane_count;
    multiply_in_streams<Type>(out, weights.slice(0, most), in);
    return multiply_in_streams<Type>(out.columns(most, lane_count), weights.slice(most, lane_count), in);
  }
  const std::size_t row_bytes = weights.row_bytes();
  const std::size_t panel_bytes = row_bytes * block_size / weights.inputs;
  const std::size_t passes = (in.rows + rows_at_once - 1) / rows_at_once;
  StripPrefetcher prefetcher(strip_height * row_bytes, weights.inputs / group_size * (vectors + passes));
  Panel panel;
  StripSums sums[tile_rows];

  for (std::size_t first = 0; first < weights.outputs; first += strip_height) {
    const std::byte* strip = weights.data + first * row_bytes;
    const std::byte* after = upcoming ? upcoming : strip;
    prefetcher.aim_at(first + strip_height < weights.outputs ? strip + strip_height * row_bytes : after);
    for (std::size_t row = 0; row < in.rows; ++row) {
      for (std::size_t v = 0; v < vectors; ++v) {
        sums[row][v] = Floats{};
        __builtin_prefetch(out[row] + first + (v + 1) * lane_count - 1, 1, 2);
      }
    }
    for (std::size_t block = 0; block * block_size < weights.inputs; ++block) {
      const std::size_t groups = groups_in(block, weights.inputs);
      unpack_panel<Type>(panel, groups, strip + block * panel_bytes, row_bytes, prefetcher);
      multiply_panel<typename Type::Dot>(sums, panel, groups, in.blocks + block * in.rows, in.rows, prefetcher);
    }
    for (std::size_t row = 0; row < in.rows; ++row) std::memcpy(out[row] + first, sums[row], sizeof(StripSums));
  }
}
}  // namespace
}  // namespace kernels::cpu
