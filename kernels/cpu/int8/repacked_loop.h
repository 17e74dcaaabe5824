// The tile loop for repacked weights, which are read front to back and need no transposing.
#pragma once

#include "kernels/cpu/int8/tile_loop.h"

namespace kernels::cpu {
namespace {
// Q8_0 is so simple that a round of three drafts needs no panel.
template <class Type>
constexpr std::size_t direct_repacked_rows = groups_in_block(Type::size_in_bytes) == 1 ? 4 : direct_rows;

template <class Type, std::size_t RowCount = direct_repacked_rows<Type>>
HWY_NOINLINE void multiply_repacked_directly(Rows out, const Planes& weights, std::size_t inputs, const InputTile& in) {
  if constexpr (RowCount > 1) {
    if (in.rows < RowCount) return multiply_repacked_directly<Type, RowCount - 1>(out, weights, inputs, in);
  }
  RepackedBlocks blocks(weights);
  for (std::size_t first = 0; first < out.width; first += strip_height) {
    Floats sums[vectors][RowCount]{};
    for (std::size_t block = 0; block * block_size < inputs; ++block) {
#pragma GCC unroll 1
      for (std::size_t v = 0; v < vectors; ++v) {
        multiply_directly<Type>(sums[v], blocks, groups_in(block, inputs), in.blocks + block * RowCount);
      }
    }
    for (std::size_t n = 0; n < vectors * RowCount; ++n) {
      std::memcpy(out[n / vectors] + first + n % vectors * lane_count, &sums[n % vectors][n / vectors], sizeof(Floats));
    }
  }
}

template <class Type>
HWY_NOINLINE void unpack_repacked_panel(Panel& panel, std::size_t groups, RepackedBlocks& shared_blocks,
                                        StripPrefetcher& shared_prefetcher) {
  RepackedBlocks blocks = shared_blocks;
  StripPrefetcher prefetcher = shared_prefetcher;
  for (std::size_t v = 0; v < vectors; ++v) {
    for (PanelSink<Type> sink{panel[v], prefetcher}; sink.groups < panel[v] + groups;
         blocks.advance(Type::size_in_bytes)) {
      __builtin_prefetch(blocks.halves() + plane_lead_bytes / 2);
      Type::unpack(blocks, sink);
    }
  }
  shared_blocks = blocks;
  shared_prefetcher = prefetcher;
}

template <class Type>
void multiply_repacked(Rows out, const Planes& weights, std::size_t inputs, const InputTile& in) {
  if (in.rows <= direct_repacked_rows<Type>) return multiply_repacked_directly<Type>(out, weights, inputs, in);
  const std::size_t row_blocks = inputs / group_size / groups_in_block(Type::size_in_bytes);
  const std::size_t strip_bytes = vectors * row_blocks * (Type::size_in_bytes / 16) * sizeof(Lanes);  // In each plane.
  StripPrefetcher prefetcher(4, weights.apart, strip_bytes, ticks_in_strip(inputs, in.rows));
  RepackedBlocks blocks(weights);
  for (std::size_t first = 0; first < out.width; first += strip_height) {
    prefetcher.aim_at(blocks.plane(0) + 2 * strip_bytes / blocks_in(inputs));
    multiply_strip<typename Type::Dot>(out, first, inputs, in, prefetcher,
                                       [&](Panel& panel, std::size_t /*block*/, std::size_t groups) {
                                         unpack_repacked_panel<Type>(panel, groups, blocks, prefetcher);
                                       });
  }
}
}  // namespace
}  // namespace kernels::cpu
