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

HWY_INLINE const Inputs& inputs_of(const InputBlock& block) { return reinterpret_cast<const Inputs&>(block); }

template <class Type>
struct PanelSink {
  WeightGroup* groups;
  StripPrefetcher& prefetcher;

  HWY_INLINE void quad(int group, int i, Lanes codes) const { groups[group].quads[i] = codes; }
  HWY_INLINE void scale(int group, int part, Floats factor, Floats offset) const {
    groups[group].factors[part] = factor;
    if constexpr (Type::Dot::needs_offsets) groups[group].offsets[part] = offset * Type::Dot::offset_scale;
    if (part == 0) prefetcher.tick();
  }
  HWY_INLINE void scale(int group, int part, Floats factor) const { scale(group, part, factor, Floats{}); }
  HWY_INLINE void advance(int count) { groups += count; }
};

template <class Type, std::size_t RowCount, class Source>
struct DirectSink {
  const Source& blocks;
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
      dots[group][r].add_part_to(totals[r], part, factor, offset * Type::Dot::offset_scale, inputs_of(in[r]),
                                 first + group);
      totals[r] = as<Floats>(in_order(as<Lanes>(totals[r])));
    }
    if (part == 0) prefetch_ahead<Type::size_in_bytes>(blocks, (first + group) % groups_in_block(Type::size_in_bytes));
    asm volatile("" ::: "memory");  // Words and inputs are loaded again, and not kept on the stack.
  }
  HWY_INLINE void scale(int group, int part, Floats factor) { scale(group, part, factor, Floats{}); }
  HWY_INLINE void advance(int count) { first += count; }
};

HWY_INLINE std::size_t groups_in(std::size_t block, std::size_t inputs) {
  return std::min(block_size, inputs - block * block_size) / group_size;
}

// Adds the product of the next `groups` with one block of each input row, and moves on.
template <class Type, std::size_t RowCount, class Source>
HWY_INLINE void multiply_directly(Floats (&sums)[RowCount], Source& blocks, std::size_t groups, const InputBlock* in) {
  DirectSink<Type, RowCount, Source> sink{blocks, in};
  do {
    Type::unpack(blocks, sink);
    blocks.advance(Type::size_in_bytes);
  } while (groups_in_block(Type::size_in_bytes) == 1 && sink.first < groups);
#pragma GCC unroll 4
  for (std::size_t r = 0; r < RowCount; ++r) {
    sums[r] = multiply_add(sink.totals[r], each_float(inputs_of(in[r]).scale), sums[r]);
  }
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
      multiply_directly<Type>(sums, blocks, groups_in(block, weights.inputs), in.blocks + block * RowCount);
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

// The product of a panel's first `groups` with one block of each input row, `RowCount` at a time. With `adds`, it is
// added to `out`.
template <class Dot, std::size_t RowCount = rows_at_once>
HWY_NOINLINE void multiply_panel(float* out, std::size_t stride, bool adds, const Panel& panel, std::size_t groups,
                                 const InputBlock* in, std::size_t count, StripPrefetcher& shared_prefetcher) {
  constexpr std::size_t sum_count = RowCount * vectors;
  constexpr int part_quads = 8 / Dot::parts;
  StripPrefetcher prefetcher = shared_prefetcher;
  for (; count >= RowCount; count -= RowCount, in += RowCount, out += RowCount * stride) {
    Floats totals[sum_count];
#pragma GCC unroll 8
    for (Floats& total : totals) total = Floats{};
    for (std::size_t g = 0; g < groups; ++g) {
      prefetcher.tick();
      // The next rows, or the next block's first.
#pragma GCC unroll 4
      for (std::size_t r = 0; r < RowCount; ++r) __builtin_prefetch(in[RowCount + r].bytes + line_bytes * g);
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
      float* const place = out + n / vectors * stride + n % vectors * lane_count;
      const Floats before = adds ? as<Floats>(load_lanes(reinterpret_cast<const std::byte*>(place))) : Floats{};
      const Floats sum = multiply_add(totals[n], each_float(inputs_of(in[n / vectors]).scale), before);
      std::memcpy(place, &sum, sizeof sum);
      __builtin_prefetch(place + strip_height + lane_count - 1, 1, 2);
    }
  }
  shared_prefetcher = prefetcher;
  if constexpr (RowCount > 1) {
    if (count > 0) multiply_panel<Dot, RowCount - 1>(out, stride, adds, panel, groups, in, count, shared_prefetcher);
  }
}

// How often one strip's panels call on the prefetcher.
HWY_INLINE std::size_t ticks_in_strip(std::size_t inputs, std::size_t rows) {
  return inputs / group_size * (vectors + (rows + rows_at_once - 1) / rows_at_once);
}

// One strip of outputs, from the one numbered `first`. `unpack(panel, block, groups)` gives the weights.
template <class Dot>
HWY_INLINE void multiply_strip(Rows out, std::size_t first, std::size_t inputs, const InputTile& in,
                               StripPrefetcher& prefetcher, auto unpack) {
  Panel panel;
  for (std::size_t block = 0; block * block_size < inputs; ++block) {
    const std::size_t groups = groups_in(block, inputs);
    unpack(panel, block, groups);
    multiply_panel<Dot>(out.data + first, out.stride, block > 0, panel, groups, in.blocks + block * in.rows, in.rows,
                        prefetcher);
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
  auto prefetcher = StripPrefetcher::of_one_piece(strip_height * row_bytes, ticks_in_strip(weights.inputs, in.rows));
  for (std::size_t first = 0; first < weights.outputs; first += strip_height) {
    const std::byte* strip = weights.data + first * row_bytes;
    const std::byte* after = upcoming ? upcoming : strip;
    prefetcher.aim_at(first + strip_height < weights.outputs ? strip + strip_height * row_bytes : after);
    multiply_strip<typename Type::Dot>(
        out, first, weights.inputs, in, prefetcher, [&](Panel& panel, std::size_t block, std::size_t groups) {
          unpack_panel<Type>(panel, groups, strip + block * panel_bytes, row_bytes, prefetcher);
        });
  }
}
}  // namespace
}  // namespace kernels::cpu
