// Attention's products over q8_0 pages in quads. A page is read as a matrix of Q8_0 weights: for the keys its rows are
// positions, and for the values they are dimensions.
#pragma once

#include "kernels/cpu/int8/tile_loop.h"
#include "kernels/cpu/int8/unpack.h"

namespace kernels::cpu {
namespace {
// One group of the vector of rows from `first_row`, in a plane whose rows are `depth` long.
HWY_INLINE void unpack_kv_group(PanelSink<Q8_0>& sink, const std::byte* plane, std::size_t depth, std::size_t first_row,
                                std::size_t first_input, Floats factor) {
  const std::byte* quads = plane + place_in_quads(first_row, first_input, depth);
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) sink.quad(0, i, Q8_0::recentre(load_lanes(quads + 4 * strip_width * i), 0));
  sink.scale(0, 0, factor);
  sink.advance(1);
}

inline void score_keys(Rows scores, const std::byte* keys, std::size_t head_size, std::size_t slots,
                       const InputTile& queries, const std::byte* upcoming) {
  const KvPlane plane({KvType::q8_0, 1, head_size});
  StripPrefetcher prefetcher(1, 0, plane.bytes, page_tokens / strip_height * ticks_in_strip(head_size, queries.rows));
  prefetcher.aim_at(upcoming);
  for (std::size_t first = 0; first < slots; first += strip_height) {
    const auto unpack = [&](Panel& panel, std::size_t block, std::size_t groups) {
      for (std::size_t v = 0; v < vectors; ++v) {
        const std::size_t slot = first + v * lane_count;
        PanelSink<Q8_0> sink{panel[v], prefetcher};
        for (std::size_t g = block * block_groups; g < block * block_groups + groups; ++g) {
          const Floats scales = load_halves(keys + plane.scales_offset + 2 * (g * page_tokens + slot));
          unpack_kv_group(sink, keys, head_size, slot, g * group_size, scales);
        }
      }
    };
    multiply_strip<Q8_0::Dot>(scores, first, head_size, queries, prefetcher, unpack);
  }
}

inline void weigh_values(Rows sums, std::span<const std::byte* const> values, std::size_t slots,
                         const InputTile& weights, std::span<const std::byte* const> upcoming) {
  const std::size_t groups = (slots + group_size - 1) / group_size;
  // Each strip fetches a piece of one upcoming plane.
  const std::size_t pieces = (sums.width / strip_height + upcoming.size() - 1) / upcoming.size();
  const std::size_t piece_bytes = KvPlane({KvType::q8_0, 1, sums.width}).bytes / pieces;
  StripPrefetcher prefetcher(1, 0, piece_bytes, ticks_in_strip(groups * group_size, weights.rows));
  Panel panel;
  for (std::size_t strip = 0, first = 0; first < sums.width; ++strip, first += strip_height) {
    prefetcher.aim_at(upcoming[strip / pieces] + strip % pieces * piece_bytes);
    for (std::size_t v = 0; v < vectors; ++v) {
      PanelSink<Q8_0> sink{panel[v], prefetcher};
      for (std::size_t slot = 0; slot < slots; slot += group_size) {
        unpack_kv_group(sink, values[slot / page_tokens], page_tokens, first + v * lane_count, slot % page_tokens,
                        each_float(1));
      }
    }
    multiply_panel<Q8_0::Dot>(sums.data + first, sums.stride, /*adds=*/true, panel, groups, weights.blocks,
                              weights.rows, prefetcher);
  }
}
}  // namespace
}  // namespace kernels::cpu
